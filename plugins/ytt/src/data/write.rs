//! Prints documents.

use base::{Origin, Origins, Result, check_bytes};
use yaml::{Preset, Scalar, Writer};

use super::{Data, Item, Shape};

/// With `---` between them. The origins are noted only if `is_recording`.
pub fn write_documents<'a>(
    documents: impl IntoIterator<Item = &'a Item>,
    is_recording: bool,
) -> Result<(String, Origins)> {
    let (mut text, mut origins) = (String::new(), Origins::NONE);
    for document in documents {
        if !text.is_empty() {
            text.push_str("---\n");
        }
        let mut printer = Printer {
            writer: Writer::new(&Preset::YTT),
            start: text.len(),
            origins: is_recording.then_some(&mut origins),
        };
        printer.item(document, false)?;
        text.push_str(&printer.writer.finish());
    }
    Ok((text, origins))
}

struct Printer<'a> {
    writer: Writer<'a>,
    /// Where this document begins in the whole text.
    start: usize,
    origins: Option<&'a mut Origins>,
}

impl Printer<'_> {
    fn item(&mut self, item: &Item, has_key: bool) -> Result<()> {
        let offset = self.start + self.writer.offset();
        check_bytes(offset)?;
        if let Some((origins, span)) = self.origins.as_mut().zip(item.span.as_ref()) {
            let origin = span.origin().unwrap_or_else(|| Origin::computed(span.clone()));
            origins.push(offset, Origin { feed: item.feed.clone(), ..origin });
        }
        if has_key {
            self.writer
                .typed_key(&scalar(&item.key).ok_or_else(|| item.blame("a key must be a scalar, and its text UTF-8"))?);
        }
        match (&item.value, scalar(&item.value)) {
            (_, Some(scalar)) => self.writer.scalar(&scalar),
            (Data::Str(bytes), _) => self.writer.binary(bytes),
            (value, _) => {
                item.refuse_documents()?;
                let is_map = value.shape() == Some(Shape::Map);
                if is_map {
                    self.writer.begin_map()
                } else {
                    self.writer.begin_list()
                }
                value
                    .items()
                    .iter()
                    .try_for_each(|inner| self.item(inner, is_map))
                    .map_err(|error| item.blame(error))?;
                self.writer.end();
            }
        }
        Ok(())
    }
}

fn scalar(data: &Data) -> Option<Scalar<'_>> {
    Some(match data {
        Data::Null => Scalar::Null,
        Data::Bool(truth) => Scalar::Bool(*truth),
        Data::Int(number) => Scalar::Int(*number),
        Data::Float(number) => Scalar::Float(*number),
        Data::Str(text) => Scalar::Str(str::from_utf8(text).ok()?.into()),
        Data::Many(_) => return None,
    })
}
