//! A hash that is the same in every process and release, since hashes are stored and compared.

/// A fast hash that tells runs and meshes apart. It is not cryptographic, so do not rely on it for hostile input.
#[derive(Clone, Copy)]
pub(crate) struct StableHasher(u64);

impl Default for StableHasher {
    fn default() -> Self {
        Self(0x243F_6A88_85A3_08D3)
    }
}

impl StableHasher {
    #[inline]
    pub fn word(&mut self, word: u64) {
        // Each of these operations is invertible, so a change in one word always changes the result.
        let mixed = (self.0 ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        self.0 = mixed ^ (mixed >> 29);
    }

    #[inline]
    pub fn floats(&mut self, values: &[f32]) {
        for value in values {
            self.word(value.to_bits().into());
        }
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.word(byte.into());
        }
    }

    pub fn finish(self) -> u64 {
        self.0
    }
}
