//! What `server.properties` says about RCON, read as `java.util.Properties` reads it.

use std::collections::HashMap;

const BLANKS: [char; 3] = [' ', '\t', '\x0c'];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Login {
    pub port: u16,
    pub password: String,
}

/// `None` if the server does not offer RCON.
pub fn rcon(file: &[u8]) -> Option<Login> {
    // The server tries UTF-8, and then Latin-1.
    let text = str::from_utf8(file).map_or_else(|_| file.iter().copied().map(char::from).collect(), str::to_owned);
    let mut properties: HashMap<_, _> = logical_lines(&text).iter().map(|line| property(line)).collect();
    properties.get("enable-rcon").filter(|enabled| enabled.eq_ignore_ascii_case("true"))?;
    // The server takes its default for what is not a number, and keeps RCON off without a password.
    let port = properties.get("rcon.port").and_then(|port| port.parse::<i32>().ok()).unwrap_or(25575);
    let password = properties.remove("rcon.password").filter(|password| !password.is_empty())?;
    Some(Login { port: port.try_into().ok().filter(|&port| port > 0)?, password })
}

/// Without comments, and joined where a line ends in a backslash.
fn logical_lines(text: &str) -> Vec<String> {
    let (mut lines, mut open) = (Vec::new(), String::new());
    for line in text.replace("\r\n", "\n").split(['\n', '\r']).map(|line| line.trim_start_matches(BLANKS)) {
        if open.is_empty() && line.starts_with(['#', '!']) {
            continue;
        }
        open.push_str(line);
        if (line.len() - line.trim_end_matches('\\').len()) % 2 == 1 {
            open.pop();
        } else {
            lines.push(std::mem::take(&mut open));
        }
    }
    lines.push(open);
    lines
}

fn property(line: &str) -> (String, String) {
    let mut is_escaped = false;
    let ends_key = |character: char| {
        let ends = !is_escaped && (matches!(character, '=' | ':') || BLANKS.contains(&character));
        is_escaped = !is_escaped && character == '\\';
        ends
    };
    let (key, rest) = line.split_at(line.find(ends_key).unwrap_or(line.len()));
    let rest = rest.trim_start_matches(BLANKS);
    (unescape(key), unescape(rest.strip_prefix(['=', ':']).unwrap_or(rest).trim_start_matches(BLANKS)))
}

fn unescape(text: &str) -> String {
    let (mut units, mut characters) = (Vec::new(), text.chars());
    while let Some(character) = characters.next() {
        let character = match (character == '\\').then(|| characters.next()).flatten() {
            Some('u') => {
                units.extend(u16::from_str_radix(&characters.by_ref().take(4).collect::<String>(), 16));
                continue;
            }
            Some('t') => '\t',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('f') => '\x0c',
            escaped => escaped.unwrap_or(character),
        };
        units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
    }
    String::from_utf16_lossy(&units)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_login_is_read() {
        let cases: [(&[u8], u16, &str); 8] = [
            (b"#comment\nenable-rcon=true\nrcon.password=secret\nrcon.port=1234\n", 1234, "secret"),
            (b"enable-rcon=true\r\nrcon.password=secret\r\n", 25575, "secret"),
            (b"  enable-rcon : TRUE\rrcon.password   a b \rrcon.port=none", 25575, "a b "),
            (b"enable-rcon=true\nrcon.password=a\\=b\\:c\\\\\nrcon.port=7", 7, "a=b:c\\"),
            (b"enable-rcon=true\nrcon.password=one\\\r\n   #two", 25575, "one#two"),
            (b"enable-rcon=true\nrcon.password=\\u00e9\\uD83D\\uDE00", 25575, "\u{e9}\u{1f600}"),
            (b"enable-rcon=true\nrcon.password=\xe9", 25575, "\u{e9}"),
            (b"enable-rcon=false\n! so \\\nenable-rcon=true\nrcon.password=\xc3\xa9", 25575, "\u{e9}"),
        ];
        for (file, port, password) in cases {
            assert_eq!(rcon(file), Some(Login { port, password: password.into() }), "{}", file.escape_ascii());
        }
    }

    #[test]
    fn rcon_is_off_where_the_server_leaves_it_off() {
        for rest in [
            "",
            "#enable-rcon=true",
            "enable-rcon=true ",
            "enable-rcon=true\nrcon.password=",
            "enable-rcon=true\nrcon.port=70000",
        ] {
            assert_eq!(rcon(format!("rcon.password=secret\n{rest}").as_bytes()), None, "{rest}");
        }
    }
}
