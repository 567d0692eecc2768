//! The panels, driven by mouse and keyboard events with no window.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use egui::{Event, Key, Modifiers, PointerButton, Pos2, RawInput, Rect, pos2, vec2};
use glam::Vec3;
use topple_physics::{Collider, RigidBody, Shape};
use topple_scene::Scene;

use super::workbench::Tab;
use super::{Workbench, context};
use crate::Editor;

const LEVEL: &str = r#"
entity = [
  { name = "floor", position = [0, -0.5, 0], collider = { shape = "box", size = [20, 1, 20] } },
  { name = "crate", position = [-2, 0.5, 0], body = { mass = 7.123456 }, collider = { shape = "box", size = [1, 1, 1] } },
  { name = "ball", position = [2, 0.5, 0], body = {}, collider = { shape = "sphere", radius = 0.5 } },
]"#;

struct Desk {
    bench: Workbench,
    context: egui::Context,
    size: egui::Vec2,
    time: f64,
    /// All text on screen, and its middle.
    texts: Vec<(String, Pos2)>,
    wants_frame: bool,
}

impl Desk {
    fn new(level: &str) -> Self {
        let bench = Editor::scene(Scene::from_toml(level, "").unwrap()).into_workbench().unwrap();
        let mut desk = Self {
            bench,
            context: context(),
            size: vec2(1280.0, 800.0),
            time: 0.0,
            texts: Vec::new(),
            wants_frame: true,
        };
        desk.send([]);
        desk
    }

    fn pass(&mut self, input: RawInput) {
        self.time += 0.1;
        let input =
            RawInput { screen_rect: Some(Rect::from_min_size(Pos2::ZERO, self.size)), time: Some(self.time), ..input };
        let output = self.context.run_ui(input, |ui| self.bench.show(ui, egui::TextureId::User(0)));
        self.wants_frame = output.viewport_output[&egui::ViewportId::ROOT].repaint_delay < Duration::MAX;
        self.texts.clear();
        let mut shapes: Vec<_> = output.shapes.iter().map(|clipped| &clipped.shape).collect();
        while let Some(shape) = shapes.pop() {
            match shape {
                egui::Shape::Vec(inner) => shapes.extend(inner),
                egui::Shape::Text(text) => {
                    self.texts.push((text.galley.text().to_owned(), text.visual_bounding_rect().center()))
                }
                _ => {}
            }
        }
        assert!(!self.shows("use of widget ID"), "two widgets have one id: {:?}", self.texts);
        output.drop_without_applying_deltas();
    }

    /// Each event in a pass of its own, then the passes that egui needs to settle.
    fn send(&mut self, events: impl IntoIterator<Item = Event>) {
        events.into_iter().for_each(|event| self.pass(RawInput { events: vec![event], ..Default::default() }));
        self.pass(RawInput::default());
        while self.bench.review.is_busy() && !self.context.input(|input| input.pointer.any_down()) {
            std::thread::sleep(Duration::from_millis(2));
            self.bench.review.update(&self.bench.session);
        }
        (0..3).for_each(|_| self.pass(RawInput::default()));
    }

    fn drag(&mut self, from: Pos2, to: Pos2) {
        let button = |pos, pressed| Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        };
        self.send([Event::PointerMoved(from), button(from, true), Event::PointerMoved(to), button(to, false)]);
    }

    fn shows(&self, text: &str) -> bool {
        self.texts.iter().any(|(shown, _)| shown.contains(text))
    }

    /// The middle of the topmost text that reads so.
    fn text(&self, text: &str) -> Pos2 {
        self.texts
            .iter()
            .find(|(shown, _)| shown == text)
            .unwrap_or_else(|| panic!("no {text:?} in {:?}", self.texts))
            .1
    }

    fn click(&mut self, text: &str) {
        self.drag(self.text(text), self.text(text));
    }

    fn key(&mut self, modifiers: Modifiers, key: Key) {
        self.send([true, false].map(|pressed| Event::Key {
            key,
            physical_key: None,
            pressed,
            repeat: false,
            modifiers,
        }));
    }

    fn enter(&mut self, text: &str) {
        self.send([Event::Text(text.into())]);
        self.key(Modifiers::NONE, Key::Enter);
    }

    fn on_screen(&self, point: Vec3) -> Pos2 {
        let at = self.bench.viewport.screen(&self.bench.session).project(point).unwrap();
        pos2(at.x, at.y)
    }

    fn mass(&self) -> f32 {
        self.bench.session.world.get::<&RigidBody>(self.bench.session.find("crate").unwrap()).unwrap().total_mass()
    }
}

#[test]
fn a_click_selects_and_a_drag_of_the_gizmo_moves_in_snapped_steps() {
    let mut desk = Desk::new(LEVEL);
    let place = desk.bench.session.place("ball");
    desk.drag(desk.on_screen(place), desk.on_screen(place));
    desk.click("Snap");
    let arm = 70.0 * desk.bench.viewport.screen(&desk.bench.session).metres_per_point(place);
    desk.drag(desk.on_screen(place + Vec3::Y * arm), desk.on_screen(place + Vec3::Y * (arm + 0.79)));
    assert_eq!(desk.bench.session.place("ball"), Vec3::new(2.0, 1.25, 0.0));
}

#[test]
fn the_inspector_changes_only_what_is_typed() {
    let mut desk = Desk::new(LEVEL);
    desk.click("crate");
    desk.click("7.123");
    desk.key(Modifiers::NONE, Key::Enter);
    assert_eq!((desk.mass(), desk.bench.session.is_unsaved()), (7.123456, false));
    desk.click("7.123");
    desk.key(Modifiers::NONE, Key::Delete);
    desk.enter("12");
    assert_eq!(desk.mass(), 12.0);
    desk.key(Modifiers::COMMAND, Key::Z);
    assert_eq!(desk.mass(), 7.123456);
}

#[test]
fn a_typed_position_or_rotation_takes_the_hinge_along_and_leaves_the_ropes_hook() {
    let mut desk = Desk::new(
        r#"
        entity = [{ name = "door", position = [4.5, 2, 0], rotation = [0, 0, 11], body = {}, collider = { shape = "sphere", radius = 1 } }]
        joint = [
          { name = "hinge", type = "hinge", a = "door", anchor = [3.5, 2, 0], axis = [0, 1, 0] },
          { name = "rope", type = "rope", a = "door", anchor_b = [4, 9, 0] },
        ]"#,
    );
    let joint = |desk: &Desk, name| {
        let session = &desk.bench.session;
        *session.world.get::<&topple_physics::Joint>(session.find(name).unwrap()).unwrap()
    };
    desk.click("door");
    for (old, new) in [("4.5", "6.6"), ("11", "101")] {
        let shown = desk.texts.iter().find(|(text, _)| text.trim_end_matches('°') == old).unwrap().0.clone();
        desk.click(&shown);
        desk.key(Modifiers::COMMAND, Key::A);
        desk.enter(new);
    }
    let hinge = joint(&desk, "hinge");
    assert!(hinge.anchor.unwrap().abs_diff_eq(Vec3::new(6.6, 1.0, 0.0), 1e-5), "{hinge:?}");
    assert!(hinge.axis.abs_diff_eq(Vec3::NEG_X, 1e-5), "{hinge:?}");
    assert_eq!(joint(&desk, "rope").anchor_b, Vec3::new(4.0, 9.0, 0.0));
    desk.key(Modifiers::COMMAND, Key::Z);
    assert_eq!((joint(&desk, "hinge").anchor, joint(&desk, "hinge").axis), (Some(Vec3::new(5.6, 2.0, 0.0)), Vec3::Y));
}

#[test]
fn a_typed_number_goes_to_its_entity_when_another_is_clicked() {
    let mut desk = Desk::new(&LEVEL.replace("body = {}", "body = { mass = 7.123456 }"));
    desk.click("crate");
    desk.click("7.123");
    desk.key(Modifiers::NONE, Key::Delete);
    desk.send([Event::Text("50".into())]);
    desk.click("ball");
    assert_eq!((desk.mass(), desk.shows("7.123")), (50.0, true));
}

#[test]
fn a_rename_to_a_taken_name_is_refused() {
    let mut desk = Desk::new(LEVEL);
    desk.click("crate");
    for name in ["ball", "barrel"] {
        desk.key(Modifiers::NONE, Key::F2);
        desk.enter(name);
        assert!(desk.shows("already named \"ball\"") || name == "barrel");
    }
    assert_eq!(desk.bench.session.place("barrel").x, -2.0);
}

#[test]
fn two_selected_entities_show_their_distance() {
    let mut desk = Desk::new(LEVEL);
    desk.click("crate");
    desk.send([Event::ModifiersChanged(Modifiers::COMMAND)]);
    desk.click("ball");
    assert!(desk.shows("crate and ball") && desk.shows("3 m"), "{:?}", desk.texts);
}

#[test]
fn a_drag_in_the_tree_changes_the_parent() {
    let mut desk = Desk::new(LEVEL);
    desk.drag(desk.text("ball"), desk.text("crate"));
    let session = &desk.bench.session;
    assert_eq!(session.family(&[session.find("crate").unwrap()]).len(), 2);
}

#[test]
fn a_click_on_a_problem_selects_its_entity() {
    let mut desk = Desk::new(&format!("{LEVEL}\naction = [{{ step = 1, entity = \"ball\", impulse = [nan, 0, 0] }}]"));
    desk.key(Modifiers::NONE, Key::Period);
    desk.click("Problems (1)");
    let problem = desk.texts.iter().find(|(text, _)| text.contains("impulse")).unwrap().0.clone();
    desk.click(&problem);
    assert_eq!(desk.bench.session.selection, [desk.bench.session.find("ball").unwrap()]);
}

#[test]
fn a_change_to_several_goes_to_each_and_is_one_step() {
    let mut desk = Desk::new(LEVEL);
    let mass = |desk: &Desk, name| {
        desk.bench.session.world.get::<&RigidBody>(desk.bench.session.find(name).unwrap()).unwrap().total_mass()
    };
    desk.bench.session.selection = ["floor", "ball", "crate"].map(|name| desk.bench.session.find(name).unwrap()).into();
    desk.send([]);
    desk.click("mass");
    assert_eq!(mass(&desk, "ball"), 7.123456);
    for (old, new) in [("7.123", "12"), ("-2", "5")] {
        desk.click(old);
        desk.key(Modifiers::COMMAND, Key::A);
        desk.enter(new);
    }
    let places = |desk: &Desk| ["floor", "ball"].map(|name| desk.bench.session.place(name).to_array());
    assert_eq!((mass(&desk, "ball"), places(&desk)), (12.0, [[5.0, -0.5, 0.0], [5.0, 0.5, 0.0]]));
    desk.key(Modifiers::COMMAND, Key::Z);
    assert_eq!(places(&desk), [[0.0, -0.5, 0.0], [2.0, 0.5, 0.0]]);
}

#[test]
fn a_sensor_lists_what_is_in_it_and_shows_its_size_in_the_world() {
    let zone = r#"{ name = "zone", position = [2, 0, 0], scale = 3, collider = { shape = "sphere", radius = 0.5, sensor = true } },"#;
    let mut desk = Desk::new(&LEVEL.replace("entity = [", &format!("entity = [{zone}")));
    desk.click("zone");
    let times_shown = |name| desk.texts.iter().filter(|(text, _)| text == name).count();
    assert_eq!(["ball", "crate", "floor", "3, 3, 3 m"].map(times_shown), [2, 1, 1, 1]);
}

#[test]
fn problems_has_what_a_check_finds_until_it_is_mended() {
    let mut desk = Desk::new(&LEVEL.replace("[2, 0.5, 0]", "[-1.7, 0.5, 0]"));
    desk.click("Problems (2)");
    assert!(desk.shows("inside `crate`"), "{:?}", desk.texts);
    desk.click("ball");
    desk.key(Modifiers::NONE, Key::Delete);
    assert!(desk.shows("No problems"));
}

#[test]
fn a_box_selects_what_is_in_it_and_not_locked_or_hidden() {
    let mut desk = Desk::new(LEVEL);
    desk.key(Modifiers::NONE, Key::Num7);
    let boxed = |desk: &mut Desk| {
        desk.key(Modifiers::NONE, Key::Escape);
        desk.bench.picture(1.0);
        desk.send([Event::ModifiersChanged(Modifiers::COMMAND)]);
        desk.drag(desk.on_screen(Vec3::new(-2.6, 0.0, -0.6)), desk.on_screen(Vec3::new(2.6, 0.0, 0.6)));
        desk.send([Event::ModifiersChanged(Modifiers::NONE)]);
        desk.bench.session.selection.len()
    };
    assert_eq!(boxed(&mut desk), 2);
    for (name, key, left) in [("crate", Key::L, 1), ("ball", Key::H, 0)] {
        desk.bench.session.selection = Vec::from_iter(desk.bench.session.find(name));
        desk.key(Modifiers::NONE, key);
        assert_eq!(boxed(&mut desk), left);
    }
    assert!(!desk.bench.session.is_unsaved());
}

#[test]
fn escape_closes_a_menu_and_leaves_the_selection() {
    let mut desk = Desk::new(LEVEL);
    desk.click("crate");
    for (menu, item) in [("Add", "Cylinder"), ("View", "Grid")] {
        desk.click(menu);
        assert!(desk.shows(item));
        desk.key(Modifiers::NONE, Key::Escape);
        assert!(!desk.shows(item) && desk.bench.session.selection.len() == 1);
    }
}

#[test]
fn reset_asks_before_it_drops_edits() {
    let mut desk = Desk::new(LEVEL);
    desk.key(Modifiers::NONE, Key::Period);
    desk.click("crate");
    desk.key(Modifiers::NONE, Key::Delete);
    for (answer, is_back) in [(Key::Escape, false), (Key::Enter, true)] {
        desk.key(Modifiers::SHIFT, Key::F4);
        desk.key(Modifiers::NONE, answer);
        assert_eq!(desk.bench.session.find("crate").is_some(), is_back);
    }
}

#[test]
fn a_pair_is_measured_against_a_levels_triangles() {
    let mut desk = Desk::new(
        r#"entity = [
          { name = "pit", collider = { shape = "heightfield", size = [30, 30], heights = [[9, 9, 9, 9], [9, 0, 0, 9], [9, 0, 0, 9], [9, 9, 9, 9]] } },
          { name = "ball", position = [0, 0.75, 0], body = {}, collider = { shape = "sphere", radius = 0.5 } },
        ]"#,
    );
    desk.key(Modifiers::COMMAND, Key::A);
    assert!(desk.shows("Distance") && desk.texts.iter().any(|(text, _)| text == "0.25 m"), "{:?}", desk.texts);
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

#[test]
fn a_dropped_mesh_is_imported_and_shows_the_chosen_collider() {
    let (mut desk, folder) = (Desk::new(LEVEL), tempfile::tempdir().unwrap());
    let path = folder.path().join("rock.obj");
    std::fs::write(&path, "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n").unwrap();
    desk.pass(RawInput { dropped_files: vec![Arc::new(Dropped(path))], ..Default::default() });
    desk.send([]);
    assert_eq!(desk.bench.picture(1.0).0.lines.len(), 6);
    desk.click("mesh hull");
    desk.click("mesh box");
    desk.click("Done");
    assert_eq!(desk.bench.picture(1.0).0.lines.len(), 12);
    let session = &desk.bench.session;
    assert_eq!(session.world.get::<&Collider>(session.find("rock").unwrap()).unwrap().shape, Shape::MeshBox);
}

#[test]
fn an_import_changes_its_role_and_a_missing_file_is_relinked() {
    let (mut desk, folder) = (Desk::new(""), tempfile::tempdir().unwrap());
    let path = folder.path().join("ground.obj");
    std::fs::write(&path, "v 0 0 0\nv 40 0 0\nv 0 2 0\nv 0 0 40\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n").unwrap();
    desk.pass(RawInput { dropped_files: vec![Arc::new(Dropped(path.clone()))], ..Default::default() });
    desk.send([]);
    assert!(desk.shows("Unpack") && desk.bench.session.world.len() == 2);
    desk.click("level");
    desk.click("prop");
    assert!(desk.shows("centimetres") && desk.bench.session.world.len() == 1);

    let scene = Scene::from_toml_lenient("entity = [{ name = 'level', instance = 'gone.obj' }]", folder.path());
    desk.bench = Editor::scene(scene.unwrap()).into_workbench().unwrap();
    desk.send([]);
    desk.click("Relink…");
    desk.key(Modifiers::COMMAND, Key::A);
    desk.enter(path.to_str().unwrap());
    assert!(desk.bench.session.find("level/ground").is_some() && !desk.shows("Relink…"));
}

#[test]
fn a_skinned_prop_is_offered_as_a_ragdoll_whose_copies_name_their_own_pieces() {
    let (mut desk, folder) = (Desk::new(LEVEL), tempfile::tempdir().unwrap());
    let path = folder.path().join("worm.gltf");
    std::fs::write(&path, include_str!("../../crates/scene/tests/scene/worm.gltf")).unwrap();
    desk.pass(RawInput { dropped_files: vec![Arc::new(Dropped(path))], ..Default::default() });
    desk.send([]);
    ["one body", "ragdoll", "prop", "prefab"].into_iter().for_each(|text| desk.click(text));
    assert!(!desk.shows("Import as") && desk.bench.session.find("worm/top joint").is_none());
    ["prefab", "prop", "one body", "ragdoll", "Done"].into_iter().for_each(|text| desk.click(text));

    let session = &mut desk.bench.session;
    let (text, each) = (session.copy().unwrap(), session.world.len() - 3);
    session.duplicate_selection();
    session.paste(&text);
    assert_eq!(session.world.len(), 3 + 3 * each);
    for name in ["worm", "worm_2", "worm_3"] {
        let top = session.find(&format!("{name}/top")).expect(name);
        assert_eq!(Some(session.world.get::<&topple_physics::Parent>(top).unwrap().0), session.find(name));
        let mut names = session.world.query::<&topple_physics::Name>();
        assert_eq!(names.iter().filter(|own| own.0.starts_with(&format!("{name}/"))).count() as u32, each - 1);
    }
    session.save(&folder.path().join("level.toml")).unwrap();
    let saved = std::fs::read_to_string(folder.path().join("level.toml")).unwrap();
    assert!(saved.matches("ragdoll =").count() == 3 && !saved.contains("/top"), "{saved}");
}

#[test]
fn the_motion_tab_says_what_changed_the_selected_body_at_any_step() {
    let mut desk =
        Desk::new(&LEVEL.replace("[2, 0.5, 0], body = {}", "[-1, 0.5, 0], body = { velocity = [-9, 0, 0] }"));
    (0..40).for_each(|_| desk.bench.session.step_once());
    ["ball", "Motion"].into_iter().for_each(|text| desk.click(text));
    assert!(desk.shows("What changed it in step 40") && desk.shows("gravity"));
    desk.bench.session.seek(1);
    desk.send([]);
    assert!(desk.text("contact with \"crate\"").y < desk.text("gravity").y);
    desk.click("contact with \"crate\"");
    assert!(desk.shows("contact with \"ball\""));
}

#[test]
fn a_primitive_is_fitted_to_its_mesh_and_layers_show_their_names() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.obj");
    std::fs::write(&path, "v 0 0 0\nv 6 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n").unwrap();
    let collider = "{ shape = 'cylinder', radius = 9, height = 9 }";
    let mut desk =
        Desk::new(&format!("entity = [{{ name = 'log', mesh = '{}', collider = {collider} }}]", path.display()));
    desk.bench.session.layers.names[0] = "scenery".into();
    ["log", "Fit to mesh", "More", "scenery"].into_iter().for_each(|text| desk.click(text));
    assert!(desk.shows("scenery (0)"));
    let bounds = desk.bench.session.physics.bounds(desk.bench.session.selection[0]).unwrap();
    assert!(
        bounds.min.abs_diff_eq(Vec3::ZERO, 0.06) && bounds.max.abs_diff_eq(Vec3::new(6.0, 1.0, 1.0), 0.06),
        "{bounds:?}"
    );
}

#[test]
fn closing_with_unsaved_work_asks_and_can_save_it() {
    let (mut desk, folder) = (Desk::new(LEVEL), tempfile::tempdir().unwrap());
    desk.click("Add");
    desk.click("Cylinder");
    desk.bench.ask_to_quit();
    desk.send([]);
    desk.click("Cancel");
    assert!(!desk.bench.has_quit());
    desk.bench.ask_to_quit();
    desk.send([]);
    desk.click("Save");
    desk.enter(&folder.path().join("mine").to_string_lossy());
    assert!(desk.bench.has_quit());
    assert!(std::fs::read_to_string(folder.path().join("mine.toml")).unwrap().contains("cylinder"));
}

#[test]
fn draw_calls_follow_distinct_meshes_and_not_entities() {
    let shapes =
        [r#""box", size = [1, 2, SIZE]"#, r#""sphere", radius = SIZE"#, r#""capsule", radius = SIZE, height = 3"#];
    let calls = |count: usize| {
        let entity = |i: usize| {
            let shape = shapes[i % 3].replace("SIZE", &format!("0.{}", i + 1));
            format!("[[entity]]\nname = \"{i}\"\nposition = [{}, 0, 0]\ncollider = {{ shape = {shape} }}\n", 3 * i)
        };
        Desk::new(&(0..count).map(entity).collect::<String>()).bench.picture(1.0).0.mesh_draw_calls()
    };
    // A cube and a ball, each once for its shadow and once lit.
    assert_eq!([calls(3), calls(600)], [4, 4]);
}

#[test]
fn every_panel_lays_out_in_any_window_and_then_rests() {
    let mut desk = Desk::new(LEVEL);
    desk.click("crate");
    desk.key(Modifiers::NONE, Key::Period);
    desk.key(Modifiers::NONE, Key::F1);
    for size in [vec2(1.0, 1.0), vec2(200.0, 90.0), vec2(3000.0, 2000.0)] {
        for tab in [Tab::Problems, Tab::Events, Tab::Motion, Tab::StepTime, Tab::Layers, Tab::Config] {
            (desk.size, desk.bench.tab) = (size, Some(tab));
            (0..3).for_each(|_| desk.send([]));
            desk.bench.picture(2.0);
            assert!(!desk.wants_frame && !desk.bench.session.is_unsaved(), "at {size}");
        }
    }
}
