//! The text of an HTML page. html5gum cuts it into tags as the standard does.
//!
//! Text counts unless it is surely hidden. To count hidden text costs little, while to miss text that
//! is seen blinds the filter. So colours, sizes and positions hide nothing here.

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

/// Elements that part words. Any other, even one that no standard has, stands within a line.
const BLOCKS: &str = "address article aside blockquote body br button caption center dd details \
    div dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr img input legend \
    li main nav ol option p pre section select summary table td textarea th tr ul";
/// Elements whose start closes no other.
const INLINE: &str = "b em font i span strong u";
const NEVER_SHOWN: &str = "script style title";
/// Within these, browsers end a `<title/>` or a comment elsewhere than html5gum does. After one,
/// nothing is left out.
const FOREIGN: &str = "math noframes svg";
/// With one of these on a page, a hidden element may be shown after all.
const REVEALING: &str = "link math noframe noscript option select style svg";
/// Browsers move an element out of its parent where more than 512 are open.
const MOST_TAGS: usize = 128;

fn is_among(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|own| own == name)
}

fn attribute(tag: &StartTag<()>, name: &str) -> Option<String> {
    tag.attributes.get(name.as_bytes()).map(|value| String::from_utf8_lossy(value).into())
}

/// Whether a tag has `display: none` in a style that is simple enough to be sure of, or has no style
/// and is `hidden`.
fn hides(tag: &StartTag<()>) -> bool {
    let Some(style) = attribute(tag, "style") else {
        return attribute(tag, "hidden").is_some_and(|value| value.is_empty() || value == "hidden");
    };
    let style = style.to_ascii_lowercase();
    let is_simple = style.chars().all(|c| c.is_ascii_alphanumeric() || " :;!#%.,-".contains(c));
    let mut displays = style
        .split(';')
        .filter_map(|rule| rule.split_once(':'))
        .filter(|(property, _)| is_among("all display", property.trim()))
        .map(|(property, value)| (property.trim(), value.trim()));
    let is_none = |value| matches!(value, "none" | "none!important" | "none !important");
    is_simple
        && displays.next().is_some_and(|(property, value)| property == "display" && is_none(value))
        && displays.next().is_none()
}

/// The text of a page, and the addresses of its links and images.
#[derive(Default)]
pub struct Page {
    pub text: String,
    pub links: String,
    can_hide: bool,
    is_foreign: bool,
    tags: usize,
    /// A hidden element, and those that are open within it.
    hidden: Vec<String>,
}

impl Page {
    pub fn read(html: &str) -> Self {
        let lower = html.to_ascii_lowercase();
        let can_hide = !REVEALING.split(' ').any(|name| lower.contains(&format!("<{name}")));
        let mut page = Self { can_hide, ..Self::default() };
        page.push(html, false);
        page
    }

    /// The content of a `<style>` and the like comes as one token. Where that may be markup after all,
    /// it `is_read_again`, and then all of its text counts.
    fn push(&mut self, html: &str, is_read_again: bool) {
        let mut emitter = DefaultEmitter::default();
        emitter.naively_switch_states(!is_read_again);
        // The element that has just started, and whether a style of its own may show it.
        let (mut parent, mut is_styled) = (String::new(), false);
        for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
            let keeps_all = is_read_again || self.is_foreign;
            match token {
                Token::StartTag(tag) => {
                    parent = String::from_utf8_lossy(&tag.name).into();
                    is_styled = tag.attributes.contains_key(&b"style"[..]);
                    self.start(&parent, &tag);
                }
                Token::EndTag(tag) => {
                    parent.clear();
                    self.end(&String::from_utf8_lossy(&tag.name));
                }
                Token::String(text) if self.hidden.is_empty() => {
                    let text = String::from_utf8_lossy(&text);
                    let is_unshown = is_among(NEVER_SHOWN, &parent) && !is_styled;
                    let may_be_markup =
                        is_among("noframe noscript", &parent) || (is_unshown && keeps_all);
                    if may_be_markup && !is_read_again {
                        self.push(&text, true);
                    } else if keeps_all || !is_unshown {
                        self.text += &text;
                    }
                }
                Token::Comment(comment) if keeps_all => {
                    self.text += &String::from_utf8_lossy(&comment);
                }
                _ => {}
            }
        }
    }

    /// Any tag that may close a hidden element is taken to.
    fn start(&mut self, name: &str, tag: &StartTag<()>) {
        self.tags += 1;
        self.is_foreign |= is_among(FOREIGN, name);
        let is_in_div = self.hidden.first().is_some_and(|outer| outer == "div");
        let is_plain =
            |has_blocks| is_among(INLINE, name) || (has_blocks && is_among("div p", name));
        if self.tags > MOST_TAGS || !(is_plain(is_in_div) || name == "br") {
            self.hidden.clear();
        }
        let may_hide = self.can_hide && self.tags <= MOST_TAGS && is_plain(true);
        if may_hide && (!self.hidden.is_empty() || hides(tag)) {
            self.hidden.push(name.into());
        }
        if self.hidden.is_empty() && is_among(BLOCKS, name) {
            self.text.push('\n');
        }
        for address in ["href", "src"].into_iter().filter_map(|name| attribute(tag, name)) {
            self.links.extend([&address, " "]);
        }
    }

    fn end(&mut self, name: &str) {
        if self.hidden.pop().is_none_or(|open| open != name) {
            self.hidden.clear();
            self.text.extend(is_among(BLOCKS, name).then_some('\n'));
        }
    }
}
