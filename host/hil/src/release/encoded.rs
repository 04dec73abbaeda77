//! Tells flash contents from data in which code would not be seen.

use memchr::memmem;

/// Entropy is measured in blocks of this many bytes.
const BLOCK: usize = 1024;
/// In bits for each byte. A block of random bytes has about 7.8.
const NOISE: f64 = 7.5;

/// Each with the bytes that it starts with.
const COMPRESSED: &[(&str, &[u8])] = &[
    ("gzip data", b"\x1f\x8b\x08"),
    ("bzip2 data", b"BZh"),
    ("xz data", b"\xfd7zXZ\0"),
    ("Zstandard data", b"\x28\xb5\x2f\xfd"),
    ("LZ4 data", b"\x04\x22\x4d\x18"),
    ("LZ4 data", b"\x02\x21\x4c\x18"),
    ("lzip data", b"LZIP\x01"),
    ("lzop data", b"\x89LZO\0"),
    ("a ZIP archive", b"PK\x03\x04"),
    ("a 7z archive", b"7z\xbc\xaf\x27\x1c"),
    ("a RAR archive", b"Rar!\x1a\x07"),
];

/// Each with the bytes that it has at an offset.
const CONTAINERS: &[(&str, usize, &[u8])] = &[
    ("LZMA data", 0, b"\x5d\0\0"),
    ("data from `compress`", 0, b"\x1f\x9d"),
    ("UF2 blocks", 0, b"UF2\n"),
    ("a DfuSe file", 0, b"DfuSe"),
    ("a U-Boot image", 0, b"\x27\x05\x19\x56"),
    ("a SquashFS image", 0, b"hsqs"),
    ("a tar archive", 257, b"ustar"),
    ("an ar archive", 0, b"!<arch>\n"),
    ("a cpio archive", 0, b"07070"),
    ("a cpio archive", 0, b"\xc7\x71"),
];

/// What `bytes` hold, if that is not the plain contents of a flash.
pub fn encoding(bytes: &[u8]) -> Option<&'static str> {
    let has = |at: usize, magic| bytes.get(at..).is_some_and(|rest| rest.starts_with(magic));
    // Further in, the same few bytes may be code, or the constant of a decompressor.
    let starts_stream = |at: usize| at == 0 || bytes[at..].chunks(BLOCK).take(2).any(is_noise);
    let compressed =
        || COMPRESSED.iter().find(|it| memmem::find_iter(bytes, it.1).any(starts_stream));
    (CONTAINERS.iter().find(|it| has(it.1, it.2)).map(|it| it.0))
        .or_else(|| compressed().map(|it| it.0))
        .or_else(|| is_text(bytes).then_some("text, such as S-records or Base64"))
        .or_else(|| noise(bytes))
}

/// Code may have some tables that look random, such as a CRC's, but is not mostly made of them.
pub fn noise(bytes: &[u8]) -> Option<&'static str> {
    let used = || bytes.chunks_exact(BLOCK).filter(|block| !block.iter().all(is_padding));
    (2 * used().filter(|block| is_noise(block)).count() > used().count())
        .then_some("what looks like compressed or encrypted data")
}

/// In ASCII or UTF-16, perhaps with a few other characters.
pub fn is_text(bytes: &[u8]) -> bool {
    let used = || bytes.iter().filter(|byte| !is_padding(byte));
    let plain = used().filter(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    plain.count() * 100 >= used().count() * 95
}

pub fn is_padding(byte: &u8) -> bool {
    matches!(byte, 0x00 | 0xff)
}

fn is_noise(block: &[u8]) -> bool {
    let mut counts = [0_u32; 256];
    block.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    let shares = counts.iter().filter(|&&it| it > 0).map(|&it| f64::from(it) / block.len() as f64);
    shares.map(|share| -share * share.log2()).sum::<f64>() > NOISE
}
