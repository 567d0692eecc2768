//! Reads a config from TOML, with errors that name the line and the key.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use glam::Vec3;
use serde::de::{Deserialize, Deserializer, Error as _};
use toml::de::{DeTable, DeValue};

use super::{Backend, PhysicsSystemConfig, SolverKind};
use crate::Error;

const MAX_BYTES: u64 = 1 << 20;

impl PhysicsSystemConfig {
    /// Reads a config file. A relative `pvd_file` is taken from the working folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let mut bytes = Vec::new();
        File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes)).map_err(Error::io(path))?;
        let refuse = |line, message| Error::Config { path: Some(path.to_owned()), line, message };
        if bytes.len() as u64 > MAX_BYTES {
            return Err(refuse(None, "a config may be at most 1 MiB".to_owned()));
        }
        let text = crate::text::decode(&bytes).map_err(|error| refuse(Some(error.line), error.to_string()))?;
        parse(&text).map_err(|(line, why)| refuse(Some(line), why))
    }

    /// Reads a config from the text of a file.
    pub fn from_toml(text: &str) -> Result<Self, Error> {
        parse(text).map_err(|(line, message)| Error::Config { path: None, line: Some(line), message })
    }
}

/// The error is a line number and a message.
fn parse(text: &str) -> Result<PhysicsSystemConfig, (usize, String)> {
    let line = |offset: usize| text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
    let start = |error: &toml::de::Error| error.span().map_or(0, |span| span.start);
    let table = DeTable::parse(text).map_err(|error| (line(start(&error)), error.message().to_owned()))?;
    let keys = keys(table.get_ref());
    let config: PhysicsSystemConfig = toml::from_str(text).map_err(|error: toml::de::Error| {
        let key = keys.iter().rfind(|(_, span)| span.contains(&start(&error))).map(|(key, _)| key.as_str());
        (line(start(&error)), reword(key, error.message()))
    })?;
    config.validate().map_err(|fault| {
        let place = keys.iter().find(|(key, _)| *key == fault.field);
        (line(place.map_or(0, |(_, span)| span.start)), fault.to_string())
    })?;
    Ok(config)
}

/// Each dotted key, with the text from its name to the end of its value. A table comes before its keys.
fn keys(table: &DeTable<'_>) -> Vec<(String, Range<usize>)> {
    let mut found = Vec::new();
    for (key, value) in table {
        let name = key.get_ref().escape_debug().to_string();
        found.push((name.clone(), key.span().start..value.span().end.max(key.span().end)));
        if let DeValue::Table(inner) = value.get_ref() {
            found.extend(keys(inner).into_iter().map(|(key, span)| (format!("{name}.{key}"), span)));
        }
    }
    found
}

fn reword(key: Option<&str>, message: &str) -> String {
    let Some(key) = key else { return message.escape_debug().to_string() };
    if !message.starts_with("unknown field") {
        let plain = message.replace("f32", "a number").replace("u32", "a whole number from 0 up");
        return format!(
            "`{key}`: {}",
            plain.replace("u16", "a whole number from 1 to 65535").replace(char::is_control, " ")
        );
    }
    let known = message.rsplit_once("expected").map_or("", |(_, list)| list).split('`').skip(1).step_by(2);
    let typed = key.rsplit('.').next().unwrap_or(key).to_lowercase();
    match known.max_by(|a, b| strsim::jaro_winkler(a, &typed).total_cmp(&strsim::jaro_winkler(b, &typed))) {
        Some(nearest) => format!("unknown key `{key}`; did you mean `{nearest}`?"),
        None => format!("unknown key `{key}`"),
    }
}

pub(super) fn vector<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec3, D::Error> {
    let numbers = Vec::<f32>::deserialize(deserializer)?;
    let three: [f32; 3] =
        numbers[..].try_into().map_err(|_| D::Error::invalid_length(numbers.len(), &"three numbers"))?;
    Ok(Vec3::from_array(three))
}

/// One of `choices`, by its name in any letter case.
fn choice<'de, D: Deserializer<'de>, T: Copy>(deserializer: D, choices: &[(&str, T)]) -> Result<T, D::Error> {
    let given = String::deserialize(deserializer)?;
    let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&given));
    found.map(|(_, value)| *value).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
        D::Error::custom(format!("{given:?} is not one of: {}", names.join(", ")))
    })
}

impl<'de> Deserialize<'de> for Backend {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        choice(deserializer, &[("physx", Self::PhysX)])
    }
}

impl<'de> Deserialize<'de> for SolverKind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        choice(deserializer, &[("tgs", Self::Tgs), ("pgs", Self::Pgs)])
    }
}
