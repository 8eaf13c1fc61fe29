//! Any message comes out of the filter whole, for a bounded amount of memory and work. All are generated.

use allocation_counter::measure;
use linfa_tally::{
    classifier::{Classifier, MailFilter, ModelFile, Recipe},
    input::{Mail, ReadOptions},
};
use rand::{Rng, SeedableRng, rngs::SmallRng, seq::SliceRandom};

use crate::base64::base64;

const MEBIBYTE: usize = 1 << 20;
const NESTED: &str = "Content-Type: message/rfc822\n";
const PAGE: &str = "Subject: hello\nContent-Type: text/html\n\n<p>free prize, выигрыш</p>\n";

struct Filter(tempfile::TempDir, rayon::ThreadPool);

impl Filter {
    fn new() -> Self {
        let mail = Mail::new().path("ham", "tests/fixtures/ham.mbox").unwrap();
        let mut input =
            mail.path("spam", "tests/fixtures/spam.mbox").unwrap().input(ReadOptions::new());
        let folder = tempfile::tempdir().unwrap();
        let model = Classifier::train(&mut input, &Recipe::new()).unwrap();
        model.save(folder.path().join("mail.tally")).unwrap();
        Self(folder, rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap())
    }

    /// All bytes that are ever allocated stand for the work.
    #[track_caller]
    fn check(&self, raw: &[u8]) {
        let mut out = Vec::new();
        let counted = self.1.install(|| {
            let model = ModelFile::open(self.0.path().join("mail.tally"));
            measure(|| _ = MailFilter::new().run(model, raw, &mut out).unwrap())
        });
        let start = raw[..raw.len().min(200)].escape_ascii();
        let (header, rest) = out.split_at(out.iter().position(|&byte| byte == b'\n').unwrap() + 1);
        assert!(header.starts_with(b"X-Tally: ") && rest == raw, "{start}");
        let size = (raw.len() + 10_000).min(MEBIBYTE) as u64;
        assert!(counted.bytes_max < 150 * size, "{counted:?} for {size}: {start}");
        assert!(counted.bytes_total < 1_000 * size, "{counted:?} for {size}: {start}");
    }
}

/// It also encodes the `-` of headers, so that no search for their names finds them.
fn quoted_printable(bytes: &[u8]) -> Vec<u8> {
    let encoded = |&byte: &u8| match byte {
        b'=' | b'-' => format!("={byte:02X}").into_bytes(),
        _ => vec![byte],
    };
    bytes.iter().flat_map(encoded).collect()
}

fn wrapped(inner: &[u8], random: &mut SmallRng) -> Vec<u8> {
    let encoded = |name| format!("{NESTED}Content-Transfer-Encoding: {name}\n\n").into_bytes();
    let levels = *[1, 1, 40, 3_000].choose(random).unwrap();
    let multipart =
        |level| format!("Content-Type: multipart/mixed; boundary={level}b\n\n--{level}b\n");
    match random.gen_range(0..5) {
        0 => [format!("{NESTED}\n").repeat(levels).as_bytes(), inner].concat(),
        1 => [encoded("base64"), base64(inner).into()].concat(),
        2 => [encoded("quoted-printable"), quoted_printable(inner)].concat(),
        3 => [&encoded("quoted-printable").repeat(levels), inner].concat(),
        _ => {
            [(0..levels).map(multipart).collect::<String>().as_bytes(), inner, b"\n--0b--"].concat()
        }
    }
}

#[test]
fn damaged_and_nested_messages() {
    let (filter, mut random) = (Filter::new(), SmallRng::seed_from_u64(7));
    let splinters: [&[u8]; 10] =
        [b"\0", b"\xff", b"\r", b"\n", b"\n\n", b"=?", b"?=", b"<!--", b"\n--0b\n", b"<p style='"];
    for _ in 0..120 {
        let mut raw = PAGE.as_bytes().to_vec();
        for _ in 0..random.gen_range(0..5) {
            raw = wrapped(&raw, &mut random);
            if random.gen_bool(0.7) {
                let place = random.gen_range(5..raw.len());
                let end = raw.len().min(place + random.gen_range(0..9));
                raw.splice(place..end, splinters.choose(&mut random).unwrap().iter().copied());
            }
        }
        raw.truncate(random.gen_range(5..2 * raw.len()));
        filter.check(&raw);
    }
}

#[test]
fn a_mebibyte_of_any_one_thing() {
    let (filter, mut random) = (Filter::new(), SmallRng::seed_from_u64(8));
    let ideographs: String = (0..MEBIBYTE / 6).map(|_| random.gen_range('一'..'龥')).collect();
    let parameters: String = (0..MEBIBYTE / 10).map(|index| format!(";a{index}*1=b")).collect();
    filter.check(format!("To: {ideographs}\n\n{ideographs}").as_bytes());
    filter.check(format!("Content-Type: text/plain{parameters}").as_bytes());
    for (start, piece) in [
        (
            &*format!("{NESTED}Content-Transfer-Encoding: quoted-printable\n\n"),
            "Content=2DType: message/rfc822\n\n",
        ),
        ("Subject: hello\n", "a:\n"),
        ("Content-Type: multipart/mixed; boundary=b\n\n", "--b\n"),
        (PAGE, "<div>"),
        (PAGE, "://a "),
        (PAGE, "\0"),
    ] {
        filter.check(format!("{start}{}", piece.repeat(MEBIBYTE / piece.len())).as_bytes());
    }
}
