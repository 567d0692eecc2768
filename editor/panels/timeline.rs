//! The timeline bar, and the Events tab for the current step.

use egui::{Rect, RichText, Sense, Ui, vec2};
use hecs::Entity;
use topple_physics::{Contact, Event};

use super::{form, theme};
use crate::edit::{Session, label};

/// The bar that shows the run's steps. Dragging it seeks.
pub(super) fn bar(ui: &mut Ui, session: &mut Session) {
    let (rect, response) =
        ui.allocate_exact_size(vec2((ui.available_width() - 190.0).max(20.0), 20.0), Sense::CLICK | Sense::DRAG);
    let track = Rect::from_center_size(rect.center(), vec2(rect.width() - 12.0, 6.0));
    ui.painter().rect_filled(track, 3.0, ui.visuals().extreme_bg_color);
    let Some((first, last)) = session.timeline().map(|steps| steps.into_inner()) else {
        ui.weak("Play, then drag here to rewind");
        return;
    };
    let span = (last - first).max(1) as f32;
    if let Some(pointer) = response.interact_pointer_pos()
        && response.is_pointer_button_down_on()
    {
        session.seek(first + (((pointer.x - track.left()) / track.width()).clamp(0.0, 1.0) * span).round() as u64);
    }
    let step = session.step();
    let x_of = |step: u64| track.left() + track.width() * step.saturating_sub(first) as f32 / span;
    let x = x_of(step);
    ui.painter().rect_filled(track, 3.0, ui.visuals().widgets.hovered.bg_fill);
    ui.painter().rect_filled(track.with_max_x(x), 3.0, theme::PLOT);
    let mut marks: Vec<f32> =
        session.event_steps().filter(|step| (first..=last).contains(step)).map(|step| x_of(step).round()).collect();
    marks.dedup();
    for x in marks {
        ui.painter().vline(x, track.bottom() + 2.0..=track.bottom() + 6.0, (1.0, theme::ACCENT));
    }
    ui.painter().circle_filled(egui::pos2(x, track.center().y), 6.0, egui::Color32::WHITE);
    let seconds = step as f32 * session.physics.dt();
    let mut hint =
        "Drag to an earlier step. An edit there discards the later steps. Marks show new contacts and impacts."
            .to_owned();
    if !session.physics.config().exact && !session.is_recording() {
        hint += "\nWithout `exact = true` in the config, a replayed step may differ slightly.";
    }
    response.on_hover_text(hint);
    let text = if step < last {
        format!("step {step} of {last}  ·  {seconds:.2} s")
    } else {
        format!("step {step}  ·  {seconds:.2} s")
    };
    ui.add(egui::Label::new(text).truncate());
}

/// The name of an entity, which may have been despawned in this step.
fn name(session: &Session, entity: Entity) -> String {
    session
        .physics
        .name_of(entity)
        .map_or_else(|| label(&session.world, entity), |name| name.replace(char::is_control, " "))
}

/// A row of the event list or the contact list.
struct Row {
    /// What happened. It is empty in the contact list.
    what: &'static str,
    entities: Vec<Entity>,
    contact: Option<Contact>,
}

fn describe(event: &Event) -> Row {
    let row = |what, entities, contact| Row { what, entities, contact };
    match *event {
        Event::ContactBegin(contact) => row("contact begins", vec![contact.a, contact.b], Some(contact)),
        Event::Impact(contact) => row("impact", vec![contact.a, contact.b], Some(contact)),
        Event::ContactEnd(ref contact) => row("contact ends", vec![contact.a, contact.b], None),
        Event::SensorBegin { sensor, other, .. } => row("enters sensor", vec![other, sensor], None),
        Event::SensorEnd { sensor, other, .. } => row("leaves sensor", vec![other, sensor], None),
        Event::JointBroke { joint, .. } => row("joint breaks", vec![joint], None),
        Event::Broke { entity, by, .. } => row("breaks", [entity].into_iter().chain(by).collect(), None),
        Event::Piece { of, piece, .. } => row("piece", vec![piece, of], None),
        Event::PartFell { structure, body, .. } => row("part falls", vec![body, structure], None),
        Event::DebrisRemoved(piece) => row("debris removed", vec![piece], None),
        Event::Sleep(entity) => row("falls asleep", vec![entity], None),
        Event::Wake(entity) => row("wakes", vec![entity], None),
        _ => row("event", Vec::new(), None),
    }
}

fn contact_details(contact: &Contact) -> String {
    let [impulse, speed] = [contact.impulse, contact.speed].map(|number| form::format_number(number.into()));
    let triangle = contact.triangle.map(|index| format!(", triangle {index}")).unwrap_or_default();
    format!(" ({impulse} N·s at {speed} m/s{triangle})")
}

/// A scrolling list that builds only its visible rows. Returns the entities of the row that was clicked.
fn list(ui: &mut Ui, session: &Session, title: &str, count: usize, row: impl Fn(usize) -> Row) -> Option<Vec<Entity>> {
    let mut clicked = None;
    ui.label(RichText::new(format!("{title}: {count}")).strong());
    egui::ScrollArea::vertical().id_salt(title).auto_shrink(false).show_rows(
        ui,
        ui.spacing().interact_size.y,
        count,
        |ui, visible| {
            for Row { what, entities, contact } in visible.map(row) {
                let names = entities.iter().map(|&entity| name(session, entity)).collect::<Vec<_>>().join(", ");
                let impulse = contact.as_ref().map(contact_details).unwrap_or_default();
                let text =
                    if what.is_empty() { format!("{names}{impulse}") } else { format!("{what}: {names}{impulse}") };
                if ui.add(egui::Button::selectable(false, text).truncate()).clicked() {
                    clicked = Some(entities);
                }
            }
        },
    );
    clicked
}

pub(super) fn events(ui: &mut Ui, session: &mut Session) {
    if !session.is_in_run() {
        ui.weak("Play or step to see the events and contacts of each step.");
        return;
    }
    let events = session.physics.events();
    let mut contacts = session.physics.contacts();
    let only_selection = session.selection.len() == 1;
    if only_selection {
        contacts.retain(|contact| {
            [contact.a, contact.b, contact.body_a, contact.body_b]
                .iter()
                .any(|entity| session.selection.contains(entity))
        });
    }
    let clicked = ui.columns_const(|[left, right]| {
        let title = if only_selection { "Contacts of the selection" } else { "Contacts" };
        let contact =
            |index: usize| Row { what: "", entities: vec![contacts[index].a, contacts[index].b], contact: None };
        let event = list(left, session, "Events in this step", events.len(), |index| describe(&events[index]));
        list(right, session, title, contacts.len(), contact).or(event)
    });
    if let Some(entities) = clicked {
        session.selection = entities.into_iter().filter(|&entity| session.world.contains(entity)).collect();
    }
}
