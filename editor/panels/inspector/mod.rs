//! The inspector. It edits a copy of the entity's components, and hands any difference to the session.

mod body;
mod collider;
mod joint;
mod others;
mod pair;

use egui::Ui;
use glam::{Quat, Vec3};
use hecs::Entity;
use topple_physics::{Character, Collider, Field, Invalid, Joint, RigidBody, Transform};
use topple_scene::{Color, rotation_from_degrees, rotation_to_degrees};

pub(super) use self::body::kind as body_kind;
pub(super) use self::collider::shape as collider_shape;
use super::form::{self, Unit};
use crate::Hidden;
use crate::edit::{Record, Session, label};

#[derive(Default)]
pub(super) struct Inspector {
    /// Asks for the keyboard in the name's field.
    pub rename: bool,
    /// The name as typed so far.
    name: Option<(Entity, String)>,
    /// The angles last typed. A rotation has many sets of them, and the fields must not flip to another.
    angles: Option<(Quat, Vec3)>,
}

/// A heading that folds, with a button that removes the component.
fn section<T>(
    ui: &mut Ui,
    title: &str,
    component: &mut Option<T>,
    removable: bool,
    fields: impl FnOnce(&mut Ui, &mut T),
) {
    let Some(value) = component else { return };
    let header = egui::CollapsingHeader::new(egui::RichText::new(title).strong()).default_open(true);
    let bar = header.show_unindented(ui, |ui| fields(ui, value)).header_response.rect;
    let corner = egui::Rect::from_min_max(bar.right_top() - egui::vec2(22.0, 0.0), bar.right_bottom());
    if removable
        && ui.place(corner, egui::Button::new("×").frame_when_inactive(false)).on_hover_text("Remove").clicked()
    {
        *component = None;
    }
    ui.add_space(4.0);
}

fn validate(record: &Record) -> Result<(), Invalid> {
    record.transform.as_ref().map_or(Ok(()), Transform::validate)?;
    record.body.as_ref().map_or(Ok(()), RigidBody::validate)?;
    record.collider.as_ref().map_or(Ok(()), Collider::validate)?;
    record.character.as_ref().map_or(Ok(()), Character::validate)?;
    record.field.as_ref().map_or(Ok(()), Field::validate)?;
    record.joint.as_ref().map_or(Ok(()), Joint::validate)
}

/// Lets `fields` change a copy of the entity. A change that would make a good entity bad is refused.
pub(super) fn edit_entity(session: &mut Session, entity: Entity, fields: impl FnOnce(&Session, &mut Record)) {
    let Some(before) = Record::of(&session.world, entity) else { return };
    let mut after = before.clone();
    fields(session, &mut after);
    if after == before {
        return;
    }
    session.notice = None;
    if validate(&before).is_err() || session.report(validate(&after)).is_some() {
        session.rewrite(entity, after);
    }
}

impl Inspector {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session) {
        ui.add_space(4.0);
        ui.take_available_width();
        let Some(&entity) = session.selection.last() else {
            self.name = None;
            ui.weak("Click something in the picture or the tree to inspect it.");
            ui.weak("Select two, with Ctrl, to see their distance and why they do or do not collide.");
            return;
        };
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            match session.selection[..] {
                [_] => {}
                [a, b] => pair::show(ui, session, a, b),
                ref all => _ = ui.weak(format!("{} are selected. This is the last:", all.len())),
            }
            self.name(ui, session, entity);
            for fault in session.faults().iter().filter(|fault| fault.entity == Some(entity)).take(3) {
                ui.colored_label(super::theme::BAD, &fault.text);
            }
            ui.add_space(2.0);
            edit_entity(session, entity, |session, record| self.components(ui, session, entity, record));
        });
    }

    fn name(&mut self, ui: &mut Ui, session: &mut Session, entity: Entity) {
        let (owner, mut text) = self.name.take().unwrap_or_else(|| (entity, label(&session.world, entity)));
        let field = egui::TextEdit::singleline(&mut text).font(egui::TextStyle::Heading).desired_width(f32::INFINITY);
        let mut output = field.id_salt("name").show(ui);
        let response = &output.response;
        if std::mem::take(&mut self.rename) {
            use egui::text::{CCursor, CCursorRange};
            response.request_focus();
            output
                .state
                .cursor
                .set_char_range(Some(CCursorRange::two(CCursor::new(0), CCursor::new(text.chars().count()))));
            output.state.store(ui.ctx(), response.id);
        }
        if ui.memory(|memory| memory.has_focus(response.id)) {
            self.name = Some((owner, text));
        } else if text != label(&session.world, owner) && !ui.input(|input| input.key_pressed(egui::Key::Escape)) {
            session.rename(owner, &text);
        }
    }

    fn transform(&mut self, ui: &mut Ui, transform: &mut Transform) {
        form::vector(ui, "Position", &mut transform.position, Unit::METRES);
        let typed = self.angles.filter(|&(rotation, _)| rotation == transform.rotation);
        let before = typed.map_or_else(|| rotation_to_degrees(transform.rotation), |(_, degrees)| degrees);
        let mut degrees = before;
        form::vector(ui, "Rotation", &mut degrees, Unit::new(0.5, "°"));
        if degrees.to_array().map(f32::to_bits) != before.to_array().map(f32::to_bits) {
            let degrees = degrees.map(|angle| if angle.is_finite() { angle } else { 0.0 });
            transform.rotation = rotation_from_degrees(degrees);
            self.angles = Some((transform.rotation, degrees));
        }
        form::vector(ui, "Scale", &mut transform.scale, Unit::PLAIN);
    }

    fn components(&mut self, ui: &mut Ui, session: &Session, entity: Entity, record: &mut Record) {
        let parent = record.parent;
        section(ui, "Transform", &mut record.transform, false, |ui, transform| {
            self.transform(ui, transform);
            parent.inspect(|parent| form::fact(ui, "Parent", label(&session.world, parent.0)));
        });
        let (has_mesh, had_body) = (record.mesh.is_some(), record.body.is_some());
        section(ui, "Body", &mut record.body, true, |ui, body| body::fields(ui, body, session.is_in_run()));
        let mesh = record.mesh.clone();
        // In a file, a field and a body with a mesh always have a collider.
        let is_needed = record.field.is_some() || (has_mesh && had_body);
        section(ui, "Collider", &mut record.collider, !is_needed, |ui, collider| {
            collider::fields(ui, collider, mesh.as_ref())
        });
        section(ui, "Character", &mut record.character, true, |ui, character| {
            others::character(ui, character, &session.world)
        });
        section(ui, "Field", &mut record.field, true, others::field);
        let alone = record.transform.is_none();
        section(ui, "Joint", &mut record.joint, !alone, |ui, joint| joint::fields(ui, joint, session));
        let model = record.model.clone();
        section(ui, "Mesh", &mut record.mesh, false, |ui, mesh| others::mesh(ui, mesh, model.as_ref()));
        section(ui, "Colour", &mut record.color, true, others::color);
        section(ui, "Visual", &mut record.visual, true, |ui, visual| _ = collider::form(ui, &mut visual.0, None));
        section(ui, "Hidden", &mut record.hidden, true, |_, Hidden| {});
        for (name, show) in &session.settings.shown {
            section(ui, name, &mut session.world.entity(entity).ok().and_then(show), false, |ui, text| {
                _ = ui.monospace(&*text)
            });
        }
        if !alone {
            ui.vertical_centered(|ui| ui.menu_button("Add a component", |ui| add_component(ui, record)));
        }
    }
}

fn add_component(ui: &mut Ui, record: &mut Record) {
    let mut offer = |label, possible| ui.add_enabled(possible, egui::Button::new(label)).clicked();
    let fitting = || if record.mesh.is_some() { Collider::mesh_box() } else { Collider::cuboid(Vec3::ONE) };
    let walks = record.character.is_some();
    if offer("Body", record.body.is_none() && !walks) {
        record.body = Some(RigidBody::dynamic());
        record.collider = record.collider.take().or_else(|| record.mesh.as_ref().map(|_| fitting()));
    }
    if offer("Collider", record.collider.is_none() && !walks) {
        record.collider = Some(fitting());
    }
    if offer("Field", record.field.is_none() && !walks) {
        record.field = Some(Field::directional(Vec3::Y, 15.0));
        record.collider.get_or_insert_with(fitting).sensor = true;
    }
    if offer("Character", !walks && record.body.is_none() && record.collider.is_none()) {
        record.character = Some(Character::default());
    }
    if offer("Colour", record.color.is_none()) {
        record.color = Color::from_hex("#e8873a");
    }
}
