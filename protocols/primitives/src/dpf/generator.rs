//! The AES keys under which a tree grows.
//!
//! Each tree has keys of its own. Under keys that all trees share, one trial encryption would test
//! a guess against the hidden nodes of every tree at once, and any hit gives away a key share.

use rand_core::Rng;

use crate::Transcript;

/// Two keys make a node's children, and three stretch a leaf.
pub(super) const KEYS_PER_TREE: usize = 5;
pub(super) const FIRST_LEAF_KEY: usize = 2;

/// The public keys of one tree's pseudorandom generator. Both parties must use the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Generator(pub(super) [[u8; 16]; KEYS_PER_TREE]);

impl Generator {
    /// The generator of the same tree, whose leaves stretch to other, independent scalars.
    pub fn second_output(mut self) -> Self {
        let mut rng = Transcript::new("dpf second output").bytes(self.0.as_flattened()).rng();
        rng.fill_bytes(self.0[FIRST_LEAF_KEY..].as_flattened_mut());
        self
    }
}

/// Names a list of trees, such as those of one seed.
#[derive(Clone, Copy, Debug)]
pub struct Instance([u8; 32]);

impl Instance {
    /// The instance in `session` in which the parties `left` and `right` compute `product`.
    pub fn new(session: &[u8], product: &str, left: u64, right: u64) -> Self {
        let name = Transcript::new("dpf instance").bytes(session).bytes(product.as_bytes());
        Self(name.number(left).number(right).digest())
    }

    /// The generator of each tree, in order and without end.
    pub fn generators(&self) -> impl Iterator<Item = Generator> + use<> {
        let mut rng = Transcript::new("dpf generators").bytes(&self.0).rng();
        std::iter::repeat_with(move || {
            let mut keys = [[0; 16]; KEYS_PER_TREE];
            rng.fill_bytes(keys.as_flattened_mut());
            Generator(keys)
        })
    }
}
