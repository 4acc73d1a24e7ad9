//! A map for a few names. It is searched faster than one name is hashed, and is 2 KB less of the module.

#[derive(Clone, Debug, Default)]
pub(crate) struct Sorted<V>(Vec<(Box<str>, V)>);

impl<V: Default> Sorted<V> {
    #[inline]
    fn place(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(known, _)| (**known).cmp(name))
    }

    #[inline]
    pub fn get(&self, name: &str) -> Option<&V> {
        Some(&self.0.get(self.place(name).ok()?)?.1)
    }

    /// Adds it if it is missing, unless there are `most` already.
    pub fn get_or_add(&mut self, name: &str, most: usize) -> Option<&mut V> {
        let index = match self.place(name) {
            Ok(index) => index,
            Err(_) if self.0.len() >= most => return None,
            Err(index) => (self.0.insert(index, (name.into(), V::default())), index).1,
        };
        Some(&mut self.0.get_mut(index)?.1)
    }

    pub fn remove(&mut self, name: &str) {
        _ = self.place(name).map(|index| self.0.remove(index));
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &V)> {
        self.0.iter().map(|(name, value)| (&**name, value))
    }
}
