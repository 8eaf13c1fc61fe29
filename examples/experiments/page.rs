//! A Markdown page with marked places that a program fills in.

use std::path::PathBuf;

use crate::Outcome;

pub struct Page {
    folder: PathBuf,
    text: String,
}

impl Page {
    pub fn open(folder: PathBuf) -> Outcome<Self> {
        std::fs::create_dir_all(folder.join("figures"))?;
        Ok(Self { text: std::fs::read_to_string(folder.join("spambase.md"))?, folder })
    }

    /// Replaces what stands between `<!-- name -->` and the next `<!-- end -->`.
    pub fn fill(&mut self, name: &str, content: &str) -> Outcome {
        let mark = format!("<!-- {name} -->");
        let start = self.text.find(&mark).ok_or(format!("the page has no {mark}"))? + mark.len();
        let length = self.text[start..].find("<!-- end -->").ok_or(format!("{mark} has no end"))?;
        self.text.replace_range(start..start + length, &format!("\n{content}\n"));
        println!("{content}\n");
        Ok(())
    }

    pub fn figure(&self, name: &str, svg: String) -> Outcome {
        Ok(std::fs::write(self.folder.join(format!("figures/{name}.svg")), svg)?)
    }

    pub fn save(self) -> Outcome {
        Ok(std::fs::write(self.folder.join("spambase.md"), self.text)?)
    }
}

/// `head` and each row hold their cells with ` | ` between them.
pub fn table(head: &str, rows: &[String]) -> String {
    let rule = "|--:".repeat(head.matches(" | ").count());
    format!("| {head} |\n|---{rule}|\n| {} |", rows.join(" |\n| "))
}
