//! The inspector. It edits a copy of the entity's components, and passes any difference to the session.

mod components;
mod ignores;
mod joint;
mod multi_edit;
mod overrides;
mod pair;
mod part;
mod sensor;
mod shape;
mod table;

use egui::Ui;
use glam::Vec3;
use hecs::Entity;
use topple_physics::table::Table;
use topple_physics::{Collider, Field, Ignores, Invalid, Joint, Parent, RigidBody, Transform, world_transform};
use topple_scene::{Color, RagdollSource};

pub(super) use self::shape::of_collider as collider_shape;
pub(super) use self::table::one as table_row;
use super::form::{self, Unit};
use crate::Hidden;
use crate::edit::{self, RagdollPart, Record, Session, label};

#[derive(Default)]
pub(super) struct Inspector {
    /// Whether the name field should take the keyboard focus in the next pass.
    pub rename: bool,
    /// The name that is being typed, and the entity that it is for.
    name: Option<(Entity, String)>,
    /// Whether a vehicle was chosen from the menu in this pass. That edits more than the entity itself.
    adds_vehicle: bool,
}

/// A collapsible section for one component, with a button that removes the component if it is `removable`.
fn section<T>(
    ui: &mut Ui,
    title: &str,
    component: &mut Option<T>,
    removable: bool,
    fields: impl FnOnce(&mut Ui, &mut T),
) {
    let Some(value) = component else { return };
    let header = egui::CollapsingHeader::new(egui::RichText::new(title).strong()).default_open(true);
    let bar = header.show_unindented(ui, |ui| ui.push_id(title, |ui| fields(ui, value))).header_response.rect;
    let corner = egui::Rect::from_min_max(bar.right_top() - egui::vec2(22.0, 0.0), bar.right_bottom());
    if removable
        && ui.place(corner, egui::Button::new("×").frame_when_inactive(false)).on_hover_text("Remove").clicked()
    {
        *component = None;
    }
    ui.add_space(4.0);
}

macro_rules! extras {
    ($($key:ident: $extra:ident,)*) => {
        fn validate(record: &Record) -> Result<(), Invalid> {
            record.transform.as_ref().map_or(Ok(()), Transform::validate)?;
            record.body.as_ref().map_or(Ok(()), RigidBody::validate)?;
            record.collider.as_ref().map_or(Ok(()), Collider::validate)?;
            $(record.$key.as_ref().map_or(Ok(()), |extra| extra.validate())?;)*
            record.joint.as_ref().map_or(Ok(()), Joint::validate)
        }

        fn extra_sections(ui: &mut Ui, session: &Session, record: &mut Record) {
            $(section(ui, stringify!($extra), &mut record.$key, true, |ui, extra| components::extra(ui, extra, &session.world));)*
        }

        /// Adds each extra component for which `is_chosen` returns true. It is given the component's name, and whether
        /// the entity lacks it.
        fn add_extra(record: &mut Record, mut is_chosen: impl FnMut(&'static str, bool) -> bool) {
            $(if is_chosen(stringify!($extra), record.$key.is_none()) {
                record.$key = Some(Table::blank());
            })*
        }
    };
}
topple_physics::with_extras!(extras);

/// Lets `fields` edit a copy of the last selected entity, and applies the same change to the rest of the selection.
pub(super) fn edit_entity(session: &mut Session, entity: Entity, fields: impl FnOnce(&Session, &mut Record)) {
    let Some(before) = Record::of(&session.world, entity) else { return };
    let mut after = before.clone();
    fields(session, &mut after);
    if after == before {
        return;
    }
    session.status.clear();
    let mut changed = multi_edit::apply_to_others(session, &before, &after);
    changed.push((entity, after));
    apply_if_valid(session, changed);
}

/// Applies the edited records, unless that would make a valid entity invalid.
fn apply_if_valid(session: &mut Session, changed: Vec<(Entity, Record)>) {
    let was_valid = |entity| Record::of(&session.world, entity).is_some_and(|record| validate(&record).is_ok());
    let outcome = changed.iter().filter(|(entity, _)| was_valid(*entity)).try_for_each(|(_, record)| validate(record));
    if !changed.is_empty() && session.status.report(outcome).is_some() {
        edit::set_components(session, changed);
    }
}

impl Inspector {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session) {
        ui.add_space(4.0);
        ui.take_available_width();
        let Some(&entity) = session.selection.last() else {
            self.name = None;
            ui.weak("Click an entity in the viewport or the tree to inspect it.");
            ui.weak("Ctrl+click a second one to see their distance, and why they do or do not collide.");
            return;
        };
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            if let [a, b] = session.selection[..] {
                pair::show(ui, session, a, b);
            }
            if session.selection.len() > 1 {
                let unified = multi_edit::differences(ui, session);
                apply_if_valid(session, unified);
            }
            self.name(ui, session, entity);
            let mut problems = session.warnings.problems(&session.world);
            problems.extend(session.problems());
            for problem in problems.iter().filter(|problem| problem.entity == Some(entity)).take(3) {
                ui.colored_label(super::theme::BAD, &problem.text);
            }
            let clicked = sensor::show(ui, session, entity);
            ui.add_space(2.0);
            form::set_layer_names(ui, &session.layers.names);
            let part = RagdollPart::of(&session.world, entity).filter(|_| session.selection.len() == 1);
            if let Some(part) = &part {
                part::show(ui, session, part);
            }
            // A limb is mostly tuned by its joint, so that is shown with it.
            let limb_joint = part.and_then(|part| part.joint(&session.world)).filter(|&joint| joint != entity);
            if let Some(limb_joint) = limb_joint {
                edit_entity(session, limb_joint, |session, record| {
                    section(ui, "Joint", &mut record.joint, false, |ui, joint| {
                        joint::fields(ui, limb_joint, joint, session)
                    });
                });
            }
            edit_entity(session, entity, |session, record| self.components(ui, session, entity, record));
            if std::mem::take(&mut self.adds_vehicle) {
                edit::add_vehicles(session);
            }
            // The list comes last, so that a field does not move under the pointer when it becomes an override.
            overrides::show(ui, session, entity, limb_joint);
            if clicked.is_some() {
                session.select(clicked, false);
            }
        });
    }

    /// The name field. The entity is renamed when the field loses focus, unless Escape was pressed.
    fn name(&mut self, ui: &mut Ui, session: &mut Session, entity: Entity) {
        let (edited_entity, mut text) = self.name.take().unwrap_or_else(|| (entity, label(&session.world, entity)));
        let field = egui::TextEdit::singleline(&mut text).font(egui::TextStyle::Heading).desired_width(f32::INFINITY);
        let mut output = field.id_salt("name").show(ui);
        let response = &output.response;
        if std::mem::take(&mut self.rename) {
            use egui::text::{CCursor, CCursorRange};
            response.request_focus();
            let whole_text = CCursorRange::two(CCursor::new(0), CCursor::new(text.chars().count()));
            output.state.cursor.set_char_range(Some(whole_text));
            output.state.store(ui.ctx(), response.id);
        }
        if ui.memory(|memory| memory.has_focus(response.id)) {
            self.name = Some((edited_entity, text));
        } else if text != label(&session.world, edited_entity)
            && !ui.input(|input| input.key_pressed(egui::Key::Escape))
        {
            edit::rename(session, edited_entity, &text);
        }
    }

    fn components(&mut self, ui: &mut Ui, session: &Session, entity: Entity, record: &mut Record) {
        let parent = record.parent;
        section(ui, "Transform", &mut record.transform, false, |ui, transform| {
            form::vector(ui, "Position", &mut transform.position, Unit::METRES);
            table::rotation(ui, "Rotation", &mut transform.rotation);
            form::vector(ui, "Scale", &mut transform.scale, Unit::PLAIN);
            if let Some(Parent(parent)) = parent {
                form::read_only(ui, "Parent", label(&session.world, parent));
            }
        });
        let is_missing = record.model.as_ref().is_some_and(|model| model.is_stand_in());
        if record.instance.as_ref().is_some_and(|instance| !instance.is_unpacked()) {
            section(ui, "Instance", &mut record.instance, false, |ui, instance| {
                components::instance(ui, instance, is_missing)
            });
        }
        let has_mesh = record.mesh.is_some();
        let had_body = record.body.is_some();
        section(ui, "Body", &mut record.body, true, |ui, body| components::body(ui, body, session.is_in_run()));
        let mesh = record.mesh.clone();
        // A scene file always gives a collider to a field and to a body with a mesh, so those cannot lose theirs.
        let is_needed = record.field.is_some() || (has_mesh && had_body);
        section(ui, "Collider", &mut record.collider, !is_needed, |ui, collider| {
            let scale =
                world_transform(&session.world, entity).map_or(Vec3::ONE, |pose| collider.shape_transform(&pose).scale);
            components::collider(ui, collider, mesh.as_ref(), scale)
        });
        extra_sections(ui, session, record);
        section(ui, "Ignores", &mut record.ignores, true, |ui, list| ignores::fields(ui, list, entity, session));
        section(ui, "Ragdoll", &mut record.ragdoll, true, ragdoll);
        let is_bare_joint = record.transform.is_none();
        section(ui, "Joint", &mut record.joint, !is_bare_joint, |ui, joint| joint::fields(ui, entity, joint, session));
        let model = record.model.clone();
        section(ui, "Mesh", &mut record.mesh, false, |ui, mesh| components::mesh(ui, mesh, model.as_ref()));
        section(ui, "Colour", &mut record.color, true, components::color);
        section(ui, "Visual", &mut record.visual, true, |ui, visual| _ = shape::form(ui, &mut visual.0, None));
        section(ui, "Hidden", &mut record.hidden, true, |_, Hidden| {});
        for (name, show) in &session.settings.component_viewers {
            section(ui, name, &mut session.world.entity(entity).ok().and_then(show), false, |ui, text| {
                ui.monospace(&*text);
            });
        }
        if !is_bare_joint {
            ui.vertical_centered(|ui| {
                ui.menu_button("Add a component", |ui| {
                    self.adds_vehicle = add_component(ui, record, edit::can_be_vehicle(&session.world, entity))
                })
            });
        }
    }
}

pub(super) fn ragdoll(ui: &mut Ui, ragdoll: &mut RagdollSource) {
    form::number(ui, "Mass", &mut ragdoll.mass, Unit::new(0.1, " kg").at_least(0.001));
    ragdoll.mass = ragdoll.mass.min(*topple_physics::limits::MASS.end());
}

/// The "Add a component" menu. A component that does not suit the entity is greyed out. Returns whether a vehicle
/// was chosen, which is left to the caller.
fn add_component(ui: &mut Ui, record: &mut Record, can_be_vehicle: bool) -> bool {
    let mut offer = |label, possible| ui.add_enabled(possible, egui::Button::new(label)).clicked();
    let default_collider = || if record.mesh.is_some() { Collider::mesh_box() } else { Collider::cuboid(Vec3::ONE) };
    let has_own_body = record.character.is_some() || record.ragdoll.is_some();
    if offer("Body", record.body.is_none() && !has_own_body) {
        record.body = Some(RigidBody::dynamic());
        record.collider = record.collider.take().or_else(|| record.mesh.as_ref().map(|_| default_collider()));
    }
    if offer("Collider", record.collider.is_none() && !has_own_body) {
        record.collider = Some(default_collider());
    }
    let is_solid = record.body.is_some() || record.collider.is_some();
    let has_parent = record.parent.is_some();
    let had_field = record.field.is_some();
    let is_water = record.field.is_some_and(|field| field.kind == topple_physics::FieldKind::Water);
    let had_vehicle = record.vehicle.is_some();
    let field_collider = default_collider();
    add_extra(record, |name, is_absent| {
        let fits = match name {
            "Character" => !is_solid,
            "Vehicle" => can_be_vehicle,
            "Waves" => is_water,
            "Debris" => is_solid,
            "FollowWheel" => has_parent && !is_solid,
            _ => true,
        };
        offer(name, is_absent && !has_own_body && fits)
    });
    let adds_vehicle = record.vehicle.take_if(|_| !had_vehicle).is_some();
    if record.field.is_some() && !had_field {
        record.field = Some(Field::directional(Vec3::Y, 15.0));
        record.collider.get_or_insert(field_collider).sensor = true;
    }
    if offer("Ragdoll", !has_own_body && record.is_skinned()) {
        record.make_ragdoll();
    }
    if offer("Ignores", record.ignores.is_none()) {
        record.ignores = Some(Ignores::default());
    }
    if offer("Colour", record.color.is_none()) {
        record.color = Color::from_hex("#e8873a");
    }
    adds_vehicle
}
