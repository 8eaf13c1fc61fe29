//! What a reader sees of an HTML page. html5gum cuts it into tags as the standard does.

use std::collections::VecDeque;

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

/// Of more open elements, the outermost are forgotten, which bounds the search for an end tag.
const MOST_OPEN: usize = 256;

/// Elements that part words. Any other, even one that no standard has, stands within a line.
const BLOCKS: &str = "address article aside blockquote body br button caption center dd details \
    div dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr img input legend \
    li main nav ol option p pre section select summary table td textarea th tr ul";
const WITHOUT_END: &str = "area base br col embed hr img input link meta source track wbr";
const NEVER_SHOWN: &str = "script style template title";

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|own| own == name)
}

/// The part of an element's style that decides whether its text can be seen.
#[derive(Clone)]
struct Look {
    /// Nothing within can undo this, as it can the others.
    is_removed: bool,
    is_invisible: bool,
    is_tiny: bool,
    colour: String,
    background: String,
}

/// Six hexadecimal digits for black, white and the short form, and any other colour as it is.
fn colour(value: &str) -> String {
    match value.trim_start_matches('#').replace(' ', "").as_str() {
        "white" | "rgb(255,255,255)" => "ffffff".into(),
        "black" | "rgb(0,0,0)" => "000000".into(),
        short if short.len() == 3 => short.chars().flat_map(|digit| [digit, digit]).collect(),
        other => other.into(),
    }
}

/// The number of a length, and its unit.
fn length(value: &str) -> Option<(f32, &str)> {
    let number = value.trim_end_matches(|unit: char| unit.is_ascii_alphabetic() || unit == '%');
    Some((number.parse().ok()?, &value[number.len()..]))
}

impl Look {
    fn of_page() -> Self {
        Self {
            is_removed: false,
            is_invisible: false,
            is_tiny: false,
            colour: colour("black"),
            background: colour("white"),
        }
    }

    fn is_seen(&self) -> bool {
        let blends_in = self.colour == self.background || self.colour == "transparent";
        !(self.is_removed || self.is_invisible || self.is_tiny || blends_in)
    }

    fn within(mut self, name: &str, tag: &StartTag<()>) -> Self {
        self.is_removed |= is_among(NEVER_SHOWN, name);
        for (attribute, value) in &tag.attributes {
            let value = || String::from_utf8_lossy(value).to_ascii_lowercase();
            match &attribute[..] {
                b"hidden" => self.is_removed = true,
                b"color" | b"text" => self.colour = colour(&value()),
                b"bgcolor" | b"background" => self.background = colour(&value()),
                b"style" => self.apply(&value()),
                _ => {}
            }
        }
        self
    }

    fn apply(&mut self, style: &str) {
        let is_clipped = style.contains("overflow") && style.contains("hidden");
        for (property, value) in style.split(';').filter_map(|rule| rule.split_once(':')) {
            let value = value.split('!').next().unwrap_or_default().trim();
            match (property.trim(), length(value)) {
                ("display", _) => self.is_removed |= value == "none",
                ("visibility", _) => self.is_invisible = value != "visible",
                ("opacity", Some((share, _))) => self.is_removed |= share < 0.05,
                ("font-size", Some((size, "px" | "pt" | ""))) => self.is_tiny = size < 2.0,
                ("font-size", Some((size, "em" | "%"))) => self.is_tiny |= size < 0.15,
                ("font-size", size) => self.is_tiny = size.is_some_and(|(size, _)| size == 0.0),
                ("height" | "max-height" | "width" | "max-width", Some((size, _))) => {
                    self.is_removed |= is_clipped && size == 0.0;
                }
                ("left" | "top" | "margin-left" | "text-indent", Some((shift, _))) => {
                    self.is_removed |= shift <= -999.0;
                }
                ("color", _) => self.colour = colour(value),
                ("background" | "background-color" | "background-image", _)
                    if !is_among("transparent none", value) =>
                {
                    self.background = colour(value);
                }
                _ => {}
            }
        }
    }
}

/// The text of a page, and the addresses of its links and images.
#[derive(Default)]
pub struct Page {
    pub text: String,
    pub links: String,
    open: VecDeque<(String, Look)>,
}

impl Page {
    pub fn read(html: &str) -> Self {
        let mut page = Self::default();
        let mut emitter = DefaultEmitter::default();
        emitter.naively_switch_states(true);
        for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
            match token {
                Token::StartTag(tag) => page.start(&tag),
                Token::EndTag(tag) => page.end(&String::from_utf8_lossy(&tag.name)),
                Token::String(text) if page.is_seen() => {
                    page.text += &String::from_utf8_lossy(&text)
                }
                _ => {}
            }
        }
        page
    }

    fn is_seen(&self) -> bool {
        self.open.back().is_none_or(|(_, look)| look.is_seen())
    }

    fn start(&mut self, tag: &StartTag<()>) {
        let name = String::from_utf8_lossy(&tag.name);
        let is_block = is_among(BLOCKS, &name);
        // These need no end tag.
        let is_ended = |(open, _): &(String, Look)| match &**open {
            "p" => is_block && !is_among("br button img input", &name),
            "li" | "dd" | "dt" | "td" | "th" | "tr" | "option" => *open == name || name == "tr",
            _ => false,
        };
        while self.open.back().is_some_and(is_ended) {
            self.open.pop_back();
        }
        let outer = self.open.back().map_or_else(Look::of_page, |(_, look)| look.clone());
        let look = outer.within(&name, tag);
        if !look.is_removed {
            self.text.extend(is_block.then_some('\n'));
            for address in
                [&b"href"[..], b"src"].into_iter().filter_map(|name| tag.attributes.get(name))
            {
                self.links.extend([&String::from_utf8_lossy(address), " "]);
            }
        }
        if !is_among(WITHOUT_END, &name) {
            if self.open.len() == MOST_OPEN {
                self.open.pop_front();
            }
            self.open.push_back((name.into_owned(), look));
        }
    }

    fn end(&mut self, name: &str) {
        let place = self.open.iter().rposition(|(open, _)| open == name);
        if is_among(BLOCKS, name) && place.is_none_or(|place| !self.open[place].1.is_removed) {
            self.text.push('\n');
        }
        self.open.truncate(place.unwrap_or(MOST_OPEN));
    }
}
