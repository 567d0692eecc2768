//! How a command ends.

/// The result of a command. An error means bad input or usage, and gives exit code 2.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The outcome of a command that ran to its end.
#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Success,
    /// `check` found faults, or a `replay` or `diff` differs.
    Faults,
}

impl Verdict {
    pub fn faults_if(found: bool) -> Self {
        if found { Self::Faults } else { Self::Success }
    }
}
