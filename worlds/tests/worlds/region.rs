//! Region files in Minecraft's Anvil format: two tables, then each chunk as zlib in whole sectors.

use std::fs::File;
use std::io::Write as _;
use std::os::unix::fs::FileExt as _;
use std::path::Path;

use fastrand::Rng;
use flate2::Compression;
use flate2::write::ZlibEncoder;

const SECTOR: u32 = 4096;

/// It takes 8 KiB for each of its `chunks` on average, as explored land does.
pub fn write(path: &Path, chunks: u32, random: &mut Rng) {
    let mut bytes = vec![0; 2 * SECTOR as usize];
    for slot in 0..chunks as usize {
        let (start, chunk) = (u32::try_from(bytes.len()).unwrap() / SECTOR, chunk(random));
        bytes[4 * slot..][..4].copy_from_slice(&location(start, &chunk));
        bytes[SECTOR as usize + 4 * slot..][..4].copy_from_slice(&timestamp(random));
        bytes.extend(chunk);
    }
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, bytes).unwrap();
}

/// Saves `count` scattered chunks anew: in place if they fit, and else at the end.
pub fn change(path: &Path, count: usize, random: &mut Rng) {
    let file = File::options().read(true).write(true).open(path).unwrap();
    let mut table = [0; SECTOR as usize];
    file.read_exact_at(&mut table, 0).unwrap();
    let used = (0..).zip(table.as_chunks().0).map(|(slot, entry)| (slot, u32::from_be_bytes(*entry)));
    for (slot, entry) in random.choose_multiple(used.filter(|&(_, entry)| entry != 0), count) {
        let chunk = chunk(random);
        let end = u32::try_from(file.metadata().unwrap().len()).unwrap() / SECTOR;
        let start = if sectors(&chunk) <= entry & 0xff { entry >> 8 } else { end };
        file.write_all_at(&chunk, u64::from(start * SECTOR)).unwrap();
        file.write_all_at(&location(start, &chunk), 4 * slot).unwrap();
        file.write_all_at(&timestamp(random), u64::from(SECTOR) + 4 * slot).unwrap();
    }
}

/// NBT with one array of noise, which compresses no further, as a real chunk's zlib does not.
fn chunk(random: &mut Rng) -> Vec<u8> {
    let length = random.u32(2500..9500);
    let mut noise = vec![0; length as usize];
    random.fill(&mut noise);
    let mut zlib = ZlibEncoder::new(Vec::new(), Compression::none());
    zlib.write_all(&[&b"\x0a\0\0\x07\0\x06Blocks"[..], &length.to_be_bytes(), &noise, &[0]].concat()).unwrap();
    let zlib = zlib.finish().unwrap();
    let mut chunk = [&u32::try_from(zlib.len() + 1).unwrap().to_be_bytes()[..], &[2], &zlib].concat();
    chunk.resize(chunk.len().next_multiple_of(SECTOR as usize), 0);
    chunk
}

fn sectors(chunk: &[u8]) -> u32 {
    u32::try_from(chunk.len()).unwrap() / SECTOR
}

fn location(start: u32, chunk: &[u8]) -> [u8; 4] {
    (start << 8 | sectors(chunk)).to_be_bytes()
}

fn timestamp(random: &mut Rng) -> [u8; 4] {
    random.u32(1_790_000_000..1_790_100_000).to_be_bytes()
}
