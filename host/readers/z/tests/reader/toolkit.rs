//! The value of each operator, and each way to define one. Every claim also reads back from B text.

use hil_b::FormulaReader;
use hil_model::{Instance, Model};

use crate::{instance, zed};

/// Each line of `claims` is true after `definitions`.
fn hold(definitions: &str, claims: &str) {
    for claim in claims.lines().filter(|line| !line.trim().is_empty()) {
        let prelude = zed(r"S ::= a | b | c") + definitions;
        let Instance { model, constants, .. } =
            instance(&(prelude + &zed(&format!(r"\vdash {claim}"))));
        let (mut model, text) = (Model::clone(&model), model.printer().expr(&model.assertions[0]));
        let read_back = FormulaReader::new(&mut model).formula("suite", &text);
        let read_back = read_back.unwrap_or_else(|it| panic!("{claim}\n{text}\n{it:?}"));
        let instance = Instance::new(model.into(), constants);
        for form in [&instance.model.assertions[0], &read_back] {
            assert_eq!(instance.evaluator().holds(form), Ok(true), "{claim}\n{text}");
        }
    }
}

#[test]
fn logic() {
    hold(
        "",
        r"
        \lnot false \land (false \implies false \implies false) \land \lnot (1 < 2 \iff 2 < 1)
        true \lor false \land false
        1 < 2 \leq 2 \in \{ 2 \} \land \lnot 1 < 2 < 2
        (\exists_1 x : 1 \upto 5 @ x * x = 4) \land \lnot (\exists_1 x : -5 \upto 5 @ x * x = 4)
        \forall x, y : S | x \neq y @ \exists z : S @ \# \{ x, y, z \} = 3
        \LET x == 2; y == 3 @ \LET x == y; y == x @ x - y = 1
        \IF 1 > 2 \THEN 1 = 2 \ELSE (\IF a = b \THEN 1 \ELSE 2) = 2
        (\mu x : 1 \upto 9 | x * x = 9 @ x + 1) = 4 \land (\mu x : S | x \notin \{ a, c \}) = b
        \forall x : 1 \upto 3 @ \LET y == x @ \exists x : 1 \upto 3 @ x \neq y",
    );
}

#[test]
fn numbers() {
    hold(
        "",
        r"
        1 + 2 * 3 - 4 - -1 = 4 \land 0=-1+1 \land succ~2 = 3 \land \negate 2 = 0 - 2
        \langle 7 \div 2, -7 \div 2, 7 \div -2, -7 \div -2, 6 \div -2 \rangle = \langle 3, -4, -4, 3, -3 \rangle
        \langle 7 \mod 2, -7 \mod 2, 7 \mod -2, -7 \mod -2 \rangle = \langle 1, 1, -1, -1 \rangle
        min \{ 3, 1 \} = 1 \land max (1 \upto 2 + 2) = 4 \land 0 \in \nat \land 0 \notin \nat_{1}",
    );
}

#[test]
fn sets_and_tuples() {
    hold(
        "",
        r"
        \{ a \} \cup \{ a, b \} \cap \{ b \} \setminus \{ a \} = \{ b \}
        \{ a, b \} \symdiff \{ b, c \} = \{ a, c \} \land \emptyset[S] \subset S \supseteq \{ a \}
        \# (\power S) = 8 \land \# \finset_1 S = 7 \land \# (S \cross S \cross S) = 27
        \bigcup \{ \{ a \}, \{ b \} \} = \{ a, b \} \land \bigcap \{ S, \{ b \} \} = \{ b \}
        \bigcap \emptyset = S
        \{ x : 1 \upto 3; y : S | x = 2 \land y = a \} = \{ (2, a) \}
        \{ x : 1 \upto 3 @ x * x \} = \{ 1, 4, 9 \} \land 16 \in \{ x : \nat @ x + 6 \}
        \forall p : \{ (1, a) \} @ first~p = 1 \land second~p = a
        \forall t : \{ (1, a, 3) \} @ t.1 = 1 \land t.2 = a \land t.3 = 3",
    );
}

#[test]
fn relations_and_functions() {
    hold(
        &zed(r"r == \{ a \mapsto b, b \mapsto c \}"),
        r"
        \dom r = \{ a, b \} \land \ran r = \{ b, c \} \land \# \dom r = 2 \land r~a = b
        r \comp \{ c \mapsto 1 \} = \{ b \mapsto 1 \} = \{ c \mapsto 1 \} \circ r
        \{ a \} \dres r = r \rres \{ b \} = \{ b \} \ndres r = r \nrres \{ c \}
        r \inv \limg \{ c \} \rimg = \{ b \} \land (r \oplus \{ a \mapsto a \})~a = a
        r \plus = r \cup \{ a \mapsto c \} \land \{ a \mapsto b \} \star = \id S \cup \{ a \mapsto b \}
        r^{2} = \{ a \mapsto c \} = iter~2~r \land r \bsup 0 \esup = \id S \land r^{-1} = r \inv
        \langle \# (S \rel S), \# (S \pfun S), \# (S \fun S), \# (S \pinj S) \rangle = \langle 512, 64, 27, 34 \rangle
        \# (S \inj S) = \# (S \surj S) = \# (S \bij S) = \# (S \psurj S) = 6 \land r \in S \finj S
        (\lambda x, y : \nat @ x - y) (5, 3) = 2 \land (\_ + \_) (1, 2) = 3 \land (1, 2) \in (\_ < \_)
        \{ 1 \mapsto (a, b) \} \comp first = \{ 1 \mapsto a \} \land a \inrel{r} b",
    );
}

#[test]
fn sequences_and_bags() {
    hold(
        &zed(r"s == \langle a, b, a, c \rangle"),
        r"
        head~s = a \land last~s = c \land front (tail~s) = \langle b, a \rangle \land s~2 = b
        rev~s \cat \langle \rangle = \dcat \langle \langle c, a \rangle, \langle b, a \rangle \rangle
        s \in \seq_1 S \land s \notin \iseq S \land \# s = 4
        squash \{ 5 \mapsto a, 2 \mapsto b \} = \langle b, a \rangle = \{ 2, 3 \} \extract s
        s \filter \{ a, c \} = \langle a, a, c \rangle
        \langle a, b \rangle \prefix s \land \langle a, c \rangle \suffix s \land \langle b, a \rangle \inseq s
        \lnot \langle b \rangle \prefix s \land \lnot \langle a \rangle \suffix s \land \lnot \langle b, c \rangle \inseq s
        \langle \{ a \}, \{ b, c \} \rangle \partition S \land \lnot \disjoint \langle S, \{ a \} \rangle
        items~s = \lbag c, a, b, a \rbag \in \bag S \land count~\lbag a, a \rbag~a = 2
        \lbag a \rbag \bcount b = 0 \land a \inbag \lbag a \rbag \subbageq items~s
        \lbag a \rbag \uplus \lbag a, b \rbag \uminus \lbag b, b \rbag = 2 \otimes \lbag a \rbag",
    );
}

#[test]
fn bindings() {
    let point =
        zed(r"P \defs [x, y : 0 \upto 2 | x < y] \\ origin == \lblot y == 1, x == 0 \rblot");
    hold(
        &point,
        r"
        \# P = 3 \land origin \in P \land origin.y = 1 \land \lblot x == 1, y == 1 \rblot \notin P
        \{ P | x = 1 \} = \{ p : P | p.x = 1 \} \land \{ P @ x + y \} = \{ 1, 2, 3 \} \land \{ P \} = P
        (\lambda P @ y - x)~origin = 1 \land (\mu P | y = 1) = origin
        \exists P; P' @ \theta P = origin \land \theta P' \neq \theta P \land x' = 1
        \forall x, y : 0 \upto 2 @ P \iff x < y",
    );
}

#[test]
fn free_types_with_constructors() {
    let definitions =
        zed(r"T ::= none | one \ldata S \rdata | two \ldata S \cross (0 \upto 1) \rdata \\
        Other \defs \lnot [t : T | t = none]");
    hold(
        &definitions,
        r"
        \# T = 10 \land one~a \neq none \land one~a \neq one~b \land two (a, 0) \neq one~a
        one~b \in \ran one \land none \notin \ran one \land one \inv (one~b) = b
        \forall t : T | t \in \ran two @ \exists x : S; n : \nat @ t = two (x, n)
        \# Other = 9",
    );
}

#[test]
fn generics_and_operators() {
    let definitions = r"
%%inop \plusplus 3
%%inrel \divides
%%pregen \optional
%%postop \squared
        \begin{zed}
            \optional X == \{ s : \power X | \# s \leq 1 \} \also Pair[X] == X \cross X \also
            \function 45 \rightassoc (\_ \minus \_)
        \end{zed}
        \begin{gendef}[X]
            \_ \plusplus \_ : \seq X \cross X \fun \seq X \\ length : \seq X \fun \nat
        \where
            \forall s : \seq X; x : X @ s \plusplus x = s \cat \langle x \rangle \\
            length~\langle \rangle = 0 \\
            \forall x : X; s : \seq X @ length (\langle x \rangle \cat s) = 1 + length~s
        \end{gendef}
        \begin{axdef}
            \_ \divides \_ : \nat_1 \rel \nat \\ \_ \squared : \num \fun \num \\
            \_ \minus \_ : \num \cross \num \fun \num
        \where
            \forall d : \nat_1; n : \nat @ d \divides n \iff n \mod d = 0 \\
            \forall m, n : \num @ n \squared = n * n \land m \minus n = m - n
        \end{axdef}
        \begin{schema}{Box}[X] item : \optional X \end{schema}";
    hold(
        definitions,
        r"
        \# \optional S = 4 \land \# Pair[S] = 9 \land \# Box[S] = 4 \land (1, 2) \in Pair
        \langle a \rangle \plusplus b = \langle a, b \rangle \land length (\langle 7 \rangle \plusplus 8) = 2
        3 \divides 9 \land \lnot 2 \divides 9 \land 3 \squared = 9 \land 9 \minus 4 \minus 1 = 6",
    );
}

#[test]
fn functions_that_laws_define() {
    let definitions = r"
        \begin{axdef}
            factorial : \nat \fun \nat \\ abs : \num \fun \nat \\ sum : \seq \num \fun \num \\
            price : S \fun 1 \upto 9 \\ half : \nat \pfun \nat
        \where
            factorial~0 = 1 \\ \forall n : \nat @ factorial (n + 1) = (n + 1) * factorial~n \\
            \forall n : \num @ (n < 0 \implies abs~n = -n) \land (n \geq 0 \implies abs~n = n) \\
            sum~\langle \rangle = 0 \\ \forall n : \num @ sum~\langle n \rangle = n \\
            \forall s, t : \seq \num @ sum (s \cat t) = sum~s + sum~t \\
            price~a = 2 \\ \forall x : S | x \neq a @ price~x = limit \\
            \forall n : \nat | n \mod 2 = 0 @ half~n = n \div 2
        \end{axdef}
        \begin{zed} limit == 5 \end{zed}";
    hold(
        definitions,
        r"
        factorial~5 = 120 \land abs (-3) = 3 \land sum~\langle 1, 2, 4 \rangle = 7
        price~a + price~c = 7 \land half~8 = 4 \land 7 \notin \dom half",
    );
}

#[test]
fn names_that_b_keeps_for_itself() {
    let definitions = r"
        \begin{zed} END ::= skip | TRUE | NAT | no\_way \\ R \defs [rec, x', size? : END] \end{zed}
        \begin{axdef} card : END \fun 0 \upto 0; or, x?, y!, \alpha : 1 \upto 1 \end{axdef}";
    hold(
        definitions,
        r"
        \# card = 4 \land card~skip = 0 \land or = x? \land y! = \alpha \land \# \{ TRUE, NAT, no\_way \} = 3
        \exists r : R; x' : END @ r.rec \neq x' \land r.x' \neq r.size?",
    );
}
