//! A list whose items are searched within their group, so that a long list merges in proportion to its length.

use foldhash::HashMap;

pub struct Grouped<T> {
    /// A removed item leaves a gap, so that the places stay valid.
    items: Vec<Option<T>>,
    places: HashMap<String, Vec<usize>>,
}

impl<T> Default for Grouped<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            places: HashMap::default(),
        }
    }
}

impl<T> Grouped<T> {
    pub fn of(items: impl IntoIterator<Item = T>, group_of: impl Fn(&T) -> String) -> Self {
        let mut grouped = Self::default();
        for item in items {
            grouped.push(group_of(&item), item);
        }
        grouped
    }

    pub fn push(&mut self, group: String, item: T) {
        self.places.entry(group).or_default().push(self.items.len());
        self.items.push(Some(item));
    }

    pub fn members(&self, group: &str) -> impl Iterator<Item = &T> + use<'_, T> {
        let places = self.places.get(group).into_iter().flatten();
        places.filter_map(|&place| self.items[place].as_ref())
    }

    pub fn find(&mut self, group: &str, fits: impl Fn(&T) -> bool) -> Option<&mut T> {
        let mut places = self.places.get(group)?.iter();
        let place = places.find(|&&place| self.items[place].as_ref().is_some_and(&fits))?;
        self.items[*place].as_mut()
    }

    pub fn remove(&mut self, group: &str, fits: impl Fn(&T) -> bool) {
        for &place in self.places.get(group).into_iter().flatten() {
            self.items[place].take_if(|item| fits(item));
        }
    }

    pub fn into_items(self) -> impl Iterator<Item = T> {
        self.items.into_iter().flatten()
    }
}
