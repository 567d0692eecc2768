//! How a command ends.

/// Any error is bad input or usage, and is told in one line.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// How a command ended that could do its work.
#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Fine,
    /// `check` found faults, or a `replay` or `diff` differs.
    Faults,
}

impl Verdict {
    pub fn faults_if(found: bool) -> Self {
        if found { Self::Faults } else { Self::Fine }
    }
}
