//! When recording: notes the origins of the text that an encoder writes.

use base::{Origin, Origins};

use crate::{Data, Text};

pub(crate) struct Notes {
    /// For the text between keys and values. Without it, nothing is noted.
    own: Option<Origin>,
    pub origins: Origins,
}

impl Notes {
    pub fn new(own: Option<Origin>) -> Self {
        Self {
            own,
            origins: Origins::NONE,
        }
    }

    /// What is written from `offset` on comes from `text`, until the next note. Without origins, it is the encoder's own.
    #[inline]
    pub fn text(&mut self, offset: usize, text: Option<&Text>) {
        let Some(own) = &self.own else {
            return;
        };
        let origins = match text.and_then(|text| as_one(text.origins())) {
            Some(origin) => Origins::whole(origin).passed_through(&own.span),
            None => Origins::whole(own.clone()),
        };
        self.origins.append(offset, origins);
    }

    /// `key` is the nearest one above. It lends its origins to a value that has none, such as a number.
    #[inline]
    pub fn value(&mut self, offset: usize, data: &Data, key: Option<&Text>) {
        match data {
            _ if self.own.is_none() => {}
            Data::Str(text) if !text.origins().is_empty() => self.text(offset, Some(text)),
            Data::List(list) if !list.items().is_empty() => self.text(offset, None),
            Data::Entries(entries) if !entries.is_empty() => self.text(offset, None),
            _ => self.text(offset, key.filter(|key| !key.origins().feed().is_empty())),
        }
    }
}

/// The first origin, with the values of all. It is for a text whose bytes have moved.
pub(crate) fn as_one(origins: &Origins) -> Option<Origin> {
    origins.iter().next().map(|first| Origin {
        verbatim: false,
        feed: origins.feed(),
        ..first.clone()
    })
}
