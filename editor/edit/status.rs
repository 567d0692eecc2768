//! The message in the status bar.

pub(crate) struct Notice {
    pub text: String,
    pub is_error: bool,
}

/// The latest message for the user, if there is one.
#[derive(Default)]
pub(crate) struct Status {
    notice: Option<Notice>,
}

impl Status {
    pub fn notice(&self) -> Option<&Notice> {
        self.notice.as_ref()
    }

    pub fn clear(&mut self) {
        self.notice = None;
    }

    pub fn show_message(&mut self, text: impl ToString) {
        self.notice = Some(Notice { text: text.to_string(), is_error: false });
    }

    pub fn show_error(&mut self, error: impl ToString) {
        self.notice = Some(Notice { text: error.to_string(), is_error: true });
    }

    /// Returns the value of `outcome`, or shows its error and returns `None`.
    pub fn report<T>(&mut self, outcome: Result<T, impl ToString>) -> Option<T> {
        match outcome {
            Ok(value) => Some(value),
            Err(error) => {
                self.show_error(error);
                None
            }
        }
    }
}
