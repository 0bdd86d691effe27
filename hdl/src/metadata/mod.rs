//! The trace's metadata, its UUID, and the packets that carry it.

mod announcement;
mod model;

use hwtrace_ctf as ctf;
use uuid::{Uuid, uuid};

pub use announcement::Announcement;

use crate::plan::Plan;
use crate::seal::File;

/// The namespace of the name-based UUIDs of generated traces.
const UUID_NAMESPACE: Uuid = uuid!("8d1b6f0e-52c7-4b0a-9c35-7e4fa1d2b968");

pub struct Metadata {
    /// A hash of the text as it is without a UUID.
    pub uuid: Uuid,
    pub file: File,
    /// Unless the emitter does not announce.
    pub announcement: Option<Announcement>,
}

impl Metadata {
    pub fn of(plan: &Plan) -> Self {
        let text = |model: &ctf::Metadata| model.to_tsdl().expect("the description was checked");
        let mut model = model::of(plan);
        let uuid = Uuid::new_v5(&UUID_NAMESPACE, text(&model).as_bytes());
        model.uuid = Some(uuid);
        let file = File::sealed("metadata", &text(&model));
        let announces = plan.description.announces();
        let announcement = announces.then(|| Announcement::of(plan, uuid, &file.text));
        Self {
            uuid,
            file,
            announcement,
        }
    }
}

/// The emitter that `text` is the metadata of, if it is any's.
pub fn emitter_named_in(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once(&format!("\n\t{} = \"", model::EMITTER_KEY))?;
    rest.split('"').next()
}
