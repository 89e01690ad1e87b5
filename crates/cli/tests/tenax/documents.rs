//! `read_file` on PDF, Word and Excel files, which the program reads in a second process of its own.

use std::fs;
use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::DeflateEncoder;
use pdf_extract::{
    Dictionary, Document, EncryptionState, EncryptionVersion, Object, Permissions, Stream, dictionary,
};
use serde_json::{Value, json};
use tenax_llm::fake::Answer;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::site::{Daemon, Site};

/// A daemon whose agent calls `read_file` with the arguments that it is sent.
struct Reader {
    site: Site,
    _daemon: Daemon,
}

impl Reader {
    async fn start() -> Self {
        Self::with_timeout("10m").await
    }

    async fn with_timeout(timeout: &str) -> Self {
        let mut site = Site::new(async |call| match call.last_text() {
            _ if call.after_tool() => Answer::text("Read."),
            text => {
                let arguments = &text[text.find('{').unwrap()..=text.rfind('}').unwrap()];
                Answer::call("read_file", arguments.parse().unwrap())
            }
        })
        .await;
        site.config["tools"] = json!({"approvals": "never", "workspace": site.folder(), "timeout": timeout});
        Self { _daemon: site.serve().await, site }
    }

    async fn call(&self, arguments: Value) -> String {
        self.site.succeeds(&["send", &arguments.to_string()]).await;
        self.site.provider.calls().pop().unwrap().last_text().to_owned()
    }

    async fn read(&self, content: &[u8]) -> String {
        fs::write(self.site.folder().join("file"), content).unwrap();
        self.call(json!({"path": "file"})).await
    }

    async fn refuses(&self, content: &[u8], words: &str) {
        let result = self.read(content).await;
        assert!(result.starts_with("file: ") && result.contains(words), "expected {words:?} in {result:?}");
    }
}

fn stream(entries: Dictionary, content: impl Into<Vec<u8>>) -> Stream {
    Stream::new(entries, content.into())
}

fn drawing(commands: &str) -> Stream {
    stream(dictionary! {}, commands)
}

fn saying(words: &str) -> Stream {
    drawing(&format!("BT /F 12 Tf 72 700 Td ({words}) Tj ET"))
}

/// Returns a PDF whose pages can draw the `objects` as `/X0`, `/X1` and so on.
fn pdf(pages: Vec<Stream>, objects: Vec<Stream>) -> Document {
    let mut pdf = Document::with_version("1.5");
    let tree = pdf.new_object_id();
    let font = dictionary! {"Type" => "Font", "Subtype" => "Type1", "BaseFont" => "Helvetica", "Encoding" => "WinAnsiEncoding"};
    let mut named = Dictionary::new();
    for (number, object) in objects.into_iter().enumerate() {
        named.set(format!("X{number}"), pdf.add_object(object));
    }
    let mut kids = Vec::<Object>::new();
    for page in pages {
        let contents = pdf.add_object(page);
        kids.push(
            pdf.add_object(dictionary! {"Type" => "Page", "Parent" => tree, "Contents" => contents}).into(),
        );
    }
    let resources = dictionary! {"Font" => dictionary! {"F" => font}, "XObject" => named};
    let size = [0, 0, 595, 842].map(Object::from).to_vec();
    let root = dictionary! {"Type" => "Pages", "Count" => kids.len() as i64, "Kids" => kids, "Resources" => resources, "MediaBox" => size};
    pdf.objects.insert(tree, root.into());
    let catalog = pdf.add_object(dictionary! {"Type" => "Catalog", "Pages" => tree});
    pdf.trailer.set("Root", catalog);
    pdf
}

fn saved(mut pdf: Document) -> Vec<u8> {
    let mut content = Vec::new();
    pdf.save_to(&mut content).unwrap();
    content
}

fn locked(user_password: &str) -> Vec<u8> {
    let mut pdf = pdf(vec![saying("Salary")], vec![]);
    pdf.trailer.set("ID", vec![Object::string_literal("id"); 2]);
    let permissions = Permissions::empty();
    let version = EncryptionVersion::V2 {
        document: &pdf,
        owner_password: "owner",
        user_password,
        key_length: 128,
        permissions,
    };
    let state = EncryptionState::try_from(version).unwrap();
    pdf.encrypt(&state).unwrap();
    saved(pdf)
}

fn archive(files: &[(&str, &[u8])], method: CompressionMethod) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(*name, SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn office(files: &[(&str, &str)]) -> Vec<u8> {
    archive(
        &Vec::from_iter(files.iter().map(|(name, xml)| (*name, xml.as_bytes()))),
        CompressionMethod::Deflated,
    )
}

/// Returns a deflated gigabyte of one letter, made by repeating the blocks of a megabyte.
fn deflated_gigabyte() -> Vec<u8> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(&vec![b'a'; 1 << 20]).unwrap();
    encoder.flush().unwrap();
    let last_block = [3, 0];
    [&encoder.get_ref().repeat(1024)[..], &last_block].concat()
}

#[tokio::test]
async fn a_pdf_is_read_and_each_page_without_text_says_why() {
    let reader = Reader::start().await;
    // These pixels would be a faulty command, if they were read as one.
    let scan = || vec![stream(dictionary! {"Subtype" => "Image"}, "Tf ")];
    let pages = vec![saying(r"Caf\351 bill"), drawing("/X0 Do"), drawing("/Missing Do"), saying("Total 42")];
    assert_eq!(
        reader.read(&saved(pdf(pages, scan()))).await,
        "[page 1 of 4]\nCafé bill\n[page 2 of 4, which has no text and may be a scan]\n\
         [page 3 of 4, which could not be read to its end]\n[page 4 of 4]\nTotal 42\n"
    );
    reader
        .refuses(&saved(pdf(vec![drawing("/X0 Do")], scan())), "has no text, so it is probably a scan")
        .await;
    assert_eq!(reader.read(&locked("")).await, "[page 1 of 1]\nSalary\n");
    reader.refuses(&locked("secret"), "has a password").await;
}

/// A browser prints so: with a range of widths in its font, with ligatures, and with each glyph placed by itself.
#[tokio::test]
async fn a_word_in_a_pdf_from_a_browser_stays_whole() {
    let page = drawing("BT /F 10 Tf 72 700 Td <0001> Tj 6 0 Td <0002> Tj ET");
    let mut pdf = pdf(vec![page], vec![]);
    let letters = "2 beginbfchar\n<0001> <FB01>\n<0002> <0074>\nendbfchar\n";
    let (letters, widths) = (pdf.add_object(drawing(letters)), [1, 2, 600].map(Object::from).to_vec());
    let glyphs = pdf.add_object(dictionary! {
        "CIDSystemInfo" => dictionary! {}, "FontDescriptor" => dictionary! {}, "DW" => 0, "W" => widths,
    });
    let font = dictionary! {
        "Subtype" => "Type0", "BaseFont" => "Sans", "Encoding" => "Identity-H", "ToUnicode" => letters,
        "DescendantFonts" => vec![Object::from(glyphs)],
    };
    let page = pdf.get_pages()[&1];
    pdf.get_dictionary_mut(page).unwrap().set("Resources", dictionary! {"Font" => dictionary! {"F" => font}});
    assert_eq!(Reader::start().await.read(&saved(pdf)).await, "[page 1 of 1]\nfit\n");
}

#[tokio::test]
async fn a_word_file_is_read_as_its_reader_sees_it() {
    let body = r#"<w:document><w:body>
        <w:p><w:pPr><w:tabs><w:tab w:pos="9"/></w:tabs></w:pPr><w:r><w:t>R&amp;D &#8364;</w:t></w:r>
          <w:del><w:r><w:delText>5</w:delText></w:r></w:del><w:ins><w:r><w:t>7</w:t><w:br/><w:t>보고서</w:t></w:r></w:ins></w:p>
        <w:p><w:pPr><w:numPr/></w:pPr><w:r><w:t>one</w:t><w:tab/><w:t>two</w:t></w:r></w:p>
        <w:tbl><w:tr><w:tc><w:p><w:r><w:t>a</w:t></w:r></w:p><w:p><w:r><w:t>b</w:t></w:r></w:p></w:tc>
          <w:tc><w:p/></w:tc><w:tc><w:p><w:r><w:t>c</w:t></w:r></w:p></w:tc></w:tr></w:tbl>
        <w:p><mc:Choice><w:t>box</w:t></mc:Choice><mc:Fallback><w:t>box</w:t></mc:Fallback></w:p>
        </w:body></w:document>"#;
    let file = office(&[
        ("word/document.xml", body),
        ("word/header1.xml", "<w:hdr><w:p/></w:hdr>"),
        ("word/footnotes.xml", "<w:footnotes><w:p><w:t>Net.</w:t></w:p></w:footnotes>"),
    ]);
    let text = Reader::start().await.read(&file).await;
    assert_eq!(text, "R&D €7\n보고서\n- one\ttwo\na b\t\tc\nbox\n[footnotes]\nNet.\n");
}

#[tokio::test]
async fn a_workbook_is_read_with_its_dates_its_formulas_and_its_far_rows() {
    let sheet = r#"<worksheet><sheetData>
        <row r="1"><c r="A1" t="s"><v>0</v></c><c r="C1"><f>1+1.5</f><v>2.5</v></c></row>
        <row r="2"><c r="A2" s="1"><v>45351</v></c><c r="B2" s="1"><v>0.75</v></c><c r="C2"><f>SUM(C1)</f><v></v></c></row>
        <row r="1048576"><c r="B1048576" t="b"><v>1</v></c></row></sheetData></worksheet>"#;
    let relation = |kind: &str, target: &str| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationships><Relationship Id="a" Type="{kind}" Target="{target}"/></Relationships>"#)
    };
    let file = office(&[
        ("_rels/.rels", &relation("officeDocument", "xl/workbook.xml")),
        (
            "xl/workbook.xml",
            r#"<workbook><sheets><sheet name="Costs" sheetId="1" r:id="a"/></sheets></workbook>"#,
        ),
        ("xl/_rels/workbook.xml.rels", &relation("worksheet", "worksheets/sheet1.xml")),
        ("xl/sharedStrings.xml", "<sst><si><t>Two\nlines</t></si></sst>"),
        (
            "xl/styles.xml",
            r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>"#,
        ),
        ("xl/worksheets/sheet1.xml", sheet),
    ]);
    assert_eq!(
        Reader::start().await.read(&file).await,
        "[sheet 1 of 1: Costs]\n1\tTwo lines\t\t2.5\n2\t2024-02-29\t18:00:00\t=SUM(C1)\n1048576\t\ttrue\n"
    );
}

#[tokio::test]
async fn a_long_document_is_read_in_pages() {
    let reader = Reader::start().await;
    let body: String = (1..=40_000).map(|number| format!("<p><t>line {number}</t></p>")).collect();
    let first = reader.read(&office(&[("word/document.xml", &body)])).await;
    assert!(first.starts_with("line 1\n") && first.contains("[more from start_line"), "{first:.200}");
    assert_eq!(reader.call(json!({"path": "file", "start_line": 40_000})).await, "line 40000\n");
}

#[tokio::test]
async fn what_can_not_be_read_is_explained() {
    let reader = Reader::start().await;
    let whole = office(&[("word/document.xml", "<p><t>words</t></p>")]);
    for (content, words) in [
        (b"%PDF-1.7 and no more".to_vec(), "damaged"),
        (whole[..whole.len() / 2].to_vec(), "damaged"),
        (office(&[("word/document.xml", "<p><t>words</p>")]), "damaged"),
        (office(&[("word/document.xml", "<p/>")]), "has no text"),
        (office(&[("notes.txt", "words")]), "no PDF, docx or xlsx"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".to_vec(), "has a password, or is in an old format"),
        ([&b"%PDF-"[..], &vec![0; 50 << 20]].concat(), "over 50 MB"),
        (saved(pdf(vec![drawing("/X0 Do")], vec![drawing("/X0 Do")])), "contains itself"),
    ] {
        reader.refuses(&content, words).await;
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_document_outside_the_sandbox_is_not_read() {
    let reader = Reader::start().await;
    let path = reader.site.home().join("private.pdf");
    fs::write(&path, saved(pdf(vec![saying("Private")], vec![]))).unwrap();
    assert!(reader.call(json!({ "path": path })).await.contains("permission denied"));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_bomb_is_stopped_at_the_limit_on_memory() {
    let (reader, gigabyte) = (Reader::start().await, deflated_gigabyte());
    // The entry is stored as it is, and then its record in the directory is made to say that it is deflated.
    let mut docx = archive(&[("word/document.xml", &gigabyte)], CompressionMethod::Stored);
    let record = docx.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    docx[record + 10] = 8;
    docx[record + 24..record + 28].copy_from_slice(&(1u32 << 30).to_le_bytes());
    reader.refuses(&docx, "over 512 MB of memory").await;

    let page = stream(dictionary! {"Filter" => "FlateDecode"}, [&[0x78, 0x9c], &gigabyte[..]].concat());
    reader.refuses(&saved(pdf(vec![page], vec![])), "over 512 MB of memory").await;
}

#[tokio::test]
async fn a_pdf_that_never_ends_is_stopped_at_the_limit_on_time() {
    let doubling = (1..40).map(|next| drawing(&format!("/X{next} Do /X{next} Do"))).chain([drawing("")]);
    let endless = saved(pdf(vec![drawing("/X0 Do")], doubling.collect()));
    Reader::with_timeout("1s").await.refuses(&endless, "took over 1.0s").await;
}
