//! Prints documents.

use base::{Origin, Origins, Result, check_bytes};
use yaml::{Preset, Scalar, Writer};

use super::{Data, Item, Shape};

/// With `---` between them. The origins are noted only if `is_recording`.
pub fn write_documents<'a>(
    documents: impl IntoIterator<Item = &'a Item>,
    is_recording: bool,
) -> Result<(String, Origins)> {
    let mut printer = Printer {
        writer: Writer::new(&Preset::YTT),
        origins: is_recording.then_some(Origins::NONE),
    };
    for document in documents {
        printer.writer.begin_document();
        printer.item(document, false)?;
    }
    Ok((
        printer.writer.finish(),
        printer.origins.unwrap_or(Origins::NONE),
    ))
}

struct Printer {
    writer: Writer<'static>,
    origins: Option<Origins>,
}

impl Printer {
    fn item(&mut self, item: &Item, has_key: bool) -> Result<()> {
        let offset = self.writer.offset();
        check_bytes(offset)?;
        item.value
            .check_current()
            .map_err(|error| item.blame(error))?;
        if let Some((origins, span)) = self.origins.as_mut().zip(item.span.as_ref()) {
            let origin = span
                .origin()
                .unwrap_or_else(|| Origin::computed(span.clone()));
            origins.push(
                offset,
                Origin {
                    feed: item.feed.clone(),
                    ..origin
                },
            );
        }
        if has_key {
            self.writer.typed_key(
                &scalar(&item.key)
                    .ok_or_else(|| item.blame("a key must be a scalar, and its text UTF-8"))?,
            );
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
