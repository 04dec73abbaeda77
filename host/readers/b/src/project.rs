//! Finds and parses a machine and every file that it needs.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use hil_model::{Diagnostic, Name, Sources, Span};
use indexmap::IndexMap;
use itertools::Itertools;

use crate::definitions::{self, Definitions};
use crate::lexer::{self, Token};
use crate::parser::Parser;
use crate::syntax::{Ident, Machine, Reference};
use crate::{Lowered, ReadOptions, Rejected, check};

const MAX_FILE_BYTES: u64 = 8 << 20;
/// Of machines that include machines, or definition files that name definition files.
const MAX_FILE_DEPTH: usize = 64;
/// Of a machine, a refinement, an implementation and a system, in the order in which they are tried.
const EXTENSIONS: [&str; 4] = ["mch", "ref", "imp", "sys"];

pub type ReadFile<'a> = dyn Fn(&Path) -> io::Result<Vec<u8>> + 'a;

/// Reads a file, unless it is larger than a machine may be.
pub fn from_disk(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok(bytes)
}

/// A machine and all that it sees, includes or refines, free of syntax errors.
#[derive(Debug)]
pub struct Project {
    pub(crate) top: Machine,
    /// By the name that refers to them, which is that of their file.
    pub(crate) others: IndexMap<Name, Machine>,
    pub(crate) sources: Sources,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl Project {
    /// The name of the top machine.
    pub fn name(&self) -> &str {
        &self.top.name.name
    }

    pub(crate) fn machines(&self) -> impl Iterator<Item = &Machine> {
        self.others.values().chain([&self.top])
    }

    pub fn lower(&self, options: &ReadOptions) -> Result<Lowered, Rejected> {
        check::lower(self, options)
    }
}

pub fn parse(path: &Path, read_file: &ReadFile) -> Result<Project, Rejected> {
    let mut loader = Loader {
        read_file,
        sources: Sources::default(),
        diagnostics: Vec::new(),
        machines: IndexMap::new(),
        open: Vec::new(),
    };
    let top = loader.machine(path, None);
    let Loader { sources, diagnostics, machines, .. } = loader;
    let others = machines.into_iter().map(|(name, machine)| Some((name, machine?))).collect();
    match (top, others) {
        (Some(top), Some(others)) if !diagnostics.iter().any(Diagnostic::is_error) => {
            Ok(Project { top, others, sources, warnings: diagnostics })
        }
        _ => Err(Rejected { diagnostics, sources }),
    }
}

struct Loader<'a> {
    read_file: &'a ReadFile<'a>,
    sources: Sources,
    diagnostics: Vec<Diagnostic>,
    /// `None` where reading failed, so that the failure is reported once.
    machines: IndexMap<Name, Option<Machine>>,
    /// The files being read, outermost first.
    open: Vec<PathBuf>,
}

impl Loader<'_> {
    fn machine(&mut self, path: &Path, named_at: Option<Span>) -> Option<Machine> {
        let parsed = self.inside(path, named_at, |this, mut tokens| {
            let mut definitions = Definitions::default();
            this.definitions(path, &mut tokens, &mut definitions, &mut Vec::new())?;
            definitions.drop_external();
            // A definition may share the machine's own name.
            let (header, body) = tokens.split_at(2.min(tokens.len() - 1));
            let (header, mut expanded) = (header.to_vec(), definitions.expand(body)?);
            drop(tokens);
            expanded.reserve_exact(header.len());
            expanded.splice(..0, header);
            let tokens = expanded;
            let mut machine = Parser::new(&tokens, &mut this.diagnostics).machine()?;
            for name in definitions
                .iter()
                .map(|definition| &definition.name)
                .filter(|name| check::is_preference(&name.text))
            {
                let tokens =
                    definitions.expand(&[name.clone(), tokens[tokens.len() - 1].clone()])?;
                let value = Parser::new(&tokens, &mut this.diagnostics).formula()?;
                machine
                    .preferences
                    .push((Ident { name: name.text.clone(), span: name.span }, value));
            }
            for reference in &machine.clauses.references {
                let Ident { name, span } = &reference.machine;
                if !this.machines.contains_key(name) {
                    let other = this.machine(&this.locate(reference, path), Some(*span));
                    this.machines.insert(name.clone(), other);
                }
            }
            Ok(machine)
        });
        parsed.map_err(|error| self.diagnostics.push(error)).ok()
    }

    /// The file of a machine that the file at `from` names.
    fn locate(&self, reference: &Reference, from: &Path) -> PathBuf {
        if let Some(file) = &reference.file {
            return from.with_file_name(&**file);
        }
        let paths = EXTENSIONS.map(|extension| {
            from.with_file_name(format!("{}.{extension}", reference.machine.name))
        });
        paths.iter().find(|path| self.exists(path)).unwrap_or(&paths[0]).clone()
    }

    fn exists(&self, path: &Path) -> bool {
        !(self.read_file)(path).is_err_and(|cause| cause.kind() == io::ErrorKind::NotFound)
    }

    /// Moves the definitions in `tokens`, and in the files that they name, to `all`.
    fn definitions(
        &mut self,
        path: &Path,
        tokens: &mut Vec<Token>,
        all: &mut Definitions,
        done: &mut Vec<PathBuf>,
    ) -> Result<(), Diagnostic> {
        let clause = definitions::extract(tokens)?;
        for file in clause.files {
            let path = path.with_file_name(&*file.text);
            // ProB finds its own library where it is installed.
            let is_built_in = check::is_library_file(&file.text) && !self.exists(&path);
            if !is_built_in && !done.contains(&path) {
                self.inside(&path, Some(file.span), |this, mut tokens| {
                    this.definitions(&path, &mut tokens, all, done)
                })?;
                done.push(path);
            }
        }
        all.add(clause.definitions)
    }

    /// Reads a file, and runs `read` on its tokens while it counts as open.
    fn inside<T>(
        &mut self,
        path: &Path,
        named_at: Option<Span>,
        read: impl FnOnce(&mut Self, Vec<Token>) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        let error = |message: String, help: &str| {
            named_at.into_iter().fold(Diagnostic::error(message), Diagnostic::at).help(help)
        };
        if let Some(start) = self.open.iter().position(|open| open == path) {
            let files = self.open[start..].iter().map(PathBuf::as_path).chain([path]);
            let cycle = files.filter_map(Path::file_stem).map(|stem| stem.display()).join(" -> ");
            let help = "move what they share into a file of its own";
            return Err(error(format!("these need each other in a cycle: {cycle}"), help));
        }
        if self.open.len() == MAX_FILE_DEPTH {
            return Err(error(
                format!("files are nested more than {MAX_FILE_DEPTH} deep"),
                "flatten the inclusions",
            ));
        }
        let bytes = (self.read_file)(path).map_err(|cause| {
            let help = match named_at {
                Some(_) => "it must be in the same folder as the file that names it, under exactly this name",
                None => "give the path of a B machine, such as `door.mch`",
            };
            error(format!("cannot read {}: {cause}", path.display()), help)
        })?;
        let file = self.sources.add(path, &bytes);
        let tokens = lexer::tokenize(&self.sources.file(file).text, file)?;
        self.open.push(path.to_owned());
        let result = read(self, tokens);
        self.open.pop();
        result
    }
}
