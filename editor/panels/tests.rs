//! Tests that drive the panels with mouse and keyboard events, with no window.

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
use crate::edit;

const LEVEL: &str = r#"
entity = [
  { name = "floor", position = [0, -0.5, 0], collider = { shape = "box", size = [20, 1, 20] } },
  { name = "crate", position = [-2, 0.5, 0], body = { mass = 7.123456 }, collider = { shape = "box", size = [1, 1, 1] } },
  { name = "ball", position = [2, 0.5, 0], body = {}, collider = { shape = "sphere", radius = 0.5 } },
]"#;

struct TestEditor {
    bench: Workbench,
    context: egui::Context,
    size: egui::Vec2,
    time: f64,
    /// Every text on screen, with its centre.
    texts: Vec<(String, Pos2)>,
    wants_frame: bool,
}

impl TestEditor {
    fn new(level: &str) -> Self {
        let bench = Editor::scene(Scene::from_toml(level, "").unwrap()).into_workbench().unwrap();
        let mut editor = Self {
            bench,
            context: context(),
            size: vec2(1280.0, 800.0),
            time: 0.0,
            texts: Vec::new(),
            wants_frame: true,
        };
        editor.send([]);
        editor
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

    /// Sends each event in its own pass, then runs passes until egui and the background check are idle.
    fn send(&mut self, events: impl IntoIterator<Item = Event>) {
        for event in events {
            self.pass(RawInput { events: vec![event], ..Default::default() });
        }
        self.pass(RawInput::default());
        while self.bench.background_check.is_busy() && !self.context.input(|input| input.pointer.any_down()) {
            std::thread::sleep(Duration::from_millis(2));
            self.bench.background_check.update(&self.bench.session);
        }
        for _ in 0..3 {
            self.pass(RawInput::default());
        }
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

    /// The centre of the topmost label that equals `text`.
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
    let mut editor = TestEditor::new(LEVEL);
    let position = editor.bench.session.position("ball");
    editor.drag(editor.on_screen(position), editor.on_screen(position));
    editor.click("Snap");
    let arm = 70.0 * editor.bench.viewport.screen(&editor.bench.session).metres_per_point(position);
    editor.drag(editor.on_screen(position + Vec3::Y * arm), editor.on_screen(position + Vec3::Y * (arm + 0.79)));
    assert_eq!(editor.bench.session.position("ball"), Vec3::new(2.0, 1.25, 0.0));
}

#[test]
fn the_inspector_changes_only_what_is_typed() {
    let mut editor = TestEditor::new(LEVEL);
    editor.click("crate");
    editor.click("7.123");
    editor.key(Modifiers::NONE, Key::Enter);
    assert_eq!((editor.mass(), editor.bench.session.is_unsaved()), (7.123456, false));
    editor.click("7.123");
    editor.key(Modifiers::NONE, Key::Delete);
    editor.enter("12");
    assert_eq!(editor.mass(), 12.0);
    editor.key(Modifiers::COMMAND, Key::Z);
    assert_eq!(editor.mass(), 7.123456);
}

#[test]
fn a_typed_position_or_rotation_takes_the_hinge_along_and_leaves_the_ropes_hook() {
    let mut editor = TestEditor::new(
        r#"
        entity = [{ name = "door", position = [4.5, 2, 0], rotation = [0, 0, 11], body = {}, collider = { shape = "sphere", radius = 1 } }]
        joint = [
          { name = "hinge", type = "hinge", a = "door", anchor = [3.5, 2, 0], axis = [0, 1, 0] },
          { name = "rope", type = "rope", a = "door", anchor_b = [4, 9, 0] },
        ]"#,
    );
    let joint = |editor: &TestEditor, name| {
        let session = &editor.bench.session;
        *session.world.get::<&topple_physics::Joint>(session.find(name).unwrap()).unwrap()
    };
    editor.click("door");
    for (old, new) in [("4.5", "6.6"), ("11", "101")] {
        let shown = editor.texts.iter().find(|(text, _)| text.trim_end_matches('°') == old).unwrap().0.clone();
        editor.click(&shown);
        editor.key(Modifiers::COMMAND, Key::A);
        editor.enter(new);
    }
    let hinge = joint(&editor, "hinge");
    assert!(hinge.anchor.unwrap().abs_diff_eq(Vec3::new(6.6, 1.0, 0.0), 1e-5), "{hinge:?}");
    assert!(hinge.axis.abs_diff_eq(Vec3::NEG_X, 1e-5), "{hinge:?}");
    assert_eq!(joint(&editor, "rope").anchor_b, Vec3::new(4.0, 9.0, 0.0));
    editor.key(Modifiers::COMMAND, Key::Z);
    assert_eq!(
        (joint(&editor, "hinge").anchor, joint(&editor, "hinge").axis),
        (Some(Vec3::new(5.6, 2.0, 0.0)), Vec3::Y)
    );
}

#[test]
fn a_typed_number_goes_to_its_entity_when_another_is_clicked() {
    let mut editor = TestEditor::new(&LEVEL.replace("body = {}", "body = { mass = 7.123456 }"));
    editor.click("crate");
    editor.click("7.123");
    editor.key(Modifiers::NONE, Key::Delete);
    editor.send([Event::Text("50".into())]);
    editor.click("ball");
    assert_eq!((editor.mass(), editor.shows("7.123")), (50.0, true));
}

#[test]
fn a_rename_to_a_taken_name_is_refused() {
    let mut editor = TestEditor::new(LEVEL);
    editor.click("crate");
    for name in ["ball", "barrel"] {
        editor.key(Modifiers::NONE, Key::F2);
        editor.enter(name);
        assert!(editor.shows("already named \"ball\"") || name == "barrel");
    }
    assert_eq!(editor.bench.session.position("barrel").x, -2.0);
}

#[test]
fn two_selected_entities_show_their_distance() {
    let mut editor = TestEditor::new(LEVEL);
    editor.click("crate");
    editor.send([Event::ModifiersChanged(Modifiers::COMMAND)]);
    editor.click("ball");
    assert!(editor.shows("crate and ball") && editor.shows("3 m"), "{:?}", editor.texts);
}

#[test]
fn a_drag_in_the_tree_changes_the_parent() {
    let mut editor = TestEditor::new(LEVEL);
    editor.drag(editor.text("ball"), editor.text("crate"));
    let session = &editor.bench.session;
    assert_eq!(edit::with_descendants(&session.world, &[session.find("crate").unwrap()]).len(), 2);
}

#[test]
fn a_click_on_a_problem_selects_its_entity() {
    let mut editor =
        TestEditor::new(&format!("{LEVEL}\naction = [{{ step = 1, entity = \"ball\", impulse = [nan, 0, 0] }}]"));
    editor.key(Modifiers::NONE, Key::Period);
    editor.click("Problems (1)");
    let problem = editor.texts.iter().find(|(text, _)| text.contains("impulse")).unwrap().0.clone();
    editor.click(&problem);
    assert_eq!(editor.bench.session.selection, [editor.bench.session.find("ball").unwrap()]);
}

#[test]
fn an_edit_of_several_entities_applies_to_each_as_one_undo_step() {
    let mut editor = TestEditor::new(LEVEL);
    let mass = |editor: &TestEditor, name| {
        editor.bench.session.world.get::<&RigidBody>(editor.bench.session.find(name).unwrap()).unwrap().total_mass()
    };
    editor.bench.session.selection =
        ["floor", "ball", "crate"].map(|name| editor.bench.session.find(name).unwrap()).into();
    editor.send([]);
    editor.click("mass");
    assert_eq!(mass(&editor, "ball"), 7.123456);
    for (old, new) in [("7.123", "12"), ("-2", "5")] {
        editor.click(old);
        editor.key(Modifiers::COMMAND, Key::A);
        editor.enter(new);
    }
    let positions = |editor: &TestEditor| ["floor", "ball"].map(|name| editor.bench.session.position(name).to_array());
    assert_eq!((mass(&editor, "ball"), positions(&editor)), (12.0, [[5.0, -0.5, 0.0], [5.0, 0.5, 0.0]]));
    editor.key(Modifiers::COMMAND, Key::Z);
    assert_eq!(positions(&editor), [[0.0, -0.5, 0.0], [2.0, 0.5, 0.0]]);
}

#[test]
fn a_sensor_lists_what_is_in_it_and_shows_its_size_in_the_world() {
    let zone = r#"{ name = "zone", position = [2, 0, 0], scale = 3, collider = { shape = "sphere", radius = 0.5, sensor = true } },"#;
    let mut editor = TestEditor::new(&LEVEL.replace("entity = [", &format!("entity = [{zone}")));
    editor.click("zone");
    let times_shown = |name| editor.texts.iter().filter(|(text, _)| text == name).count();
    assert_eq!(["ball", "crate", "floor", "3, 3, 3 m"].map(times_shown), [2, 1, 1, 1]);
}

#[test]
fn the_problems_tab_lists_a_finding_until_it_is_fixed() {
    let mut editor = TestEditor::new(&LEVEL.replace("[2, 0.5, 0]", "[-1.7, 0.5, 0]"));
    editor.click("Problems (2)");
    assert!(editor.shows("inside `crate`"), "{:?}", editor.texts);
    editor.click("ball");
    editor.key(Modifiers::NONE, Key::Delete);
    assert!(editor.shows("No problems"));
}

#[test]
fn a_box_selects_what_is_in_it_and_not_locked_or_hidden() {
    let mut editor = TestEditor::new(LEVEL);
    editor.key(Modifiers::NONE, Key::Num7);
    let box_select = |editor: &mut TestEditor| {
        editor.key(Modifiers::NONE, Key::Escape);
        editor.bench.picture(1.0);
        editor.send([Event::ModifiersChanged(Modifiers::COMMAND)]);
        editor.drag(editor.on_screen(Vec3::new(-2.6, 0.0, -0.6)), editor.on_screen(Vec3::new(2.6, 0.0, 0.6)));
        editor.send([Event::ModifiersChanged(Modifiers::NONE)]);
        editor.bench.session.selection.len()
    };
    assert_eq!(box_select(&mut editor), 2);
    for (name, key, left) in [("crate", Key::L, 1), ("ball", Key::H, 0)] {
        editor.bench.session.selection = Vec::from_iter(editor.bench.session.find(name));
        editor.key(Modifiers::NONE, key);
        assert_eq!(box_select(&mut editor), left);
    }
    assert!(!editor.bench.session.is_unsaved());
}

#[test]
fn escape_closes_a_menu_and_leaves_the_selection() {
    let mut editor = TestEditor::new(LEVEL);
    editor.click("crate");
    for (menu, item) in [("Add", "Cylinder"), ("View", "Grid")] {
        editor.click(menu);
        assert!(editor.shows(item));
        editor.key(Modifiers::NONE, Key::Escape);
        assert!(!editor.shows(item) && editor.bench.session.selection.len() == 1);
    }
}

#[test]
fn reset_keeps_edits_and_discarding_them_asks_first() {
    let mut editor = TestEditor::new(LEVEL);
    editor.key(Modifiers::NONE, Key::Period);
    editor.click("crate");
    editor.key(Modifiers::NONE, Key::Delete);
    for (answer, is_back) in [(Key::Escape, false), (Key::Enter, true)] {
        editor.click("Discard my edits");
        editor.key(Modifiers::NONE, answer);
        assert_eq!(editor.bench.session.find("crate").is_some(), is_back);
    }
    editor.key(Modifiers::NONE, Key::Period);
    editor.click("crate");
    editor.key(Modifiers::NONE, Key::Delete);
    editor.key(Modifiers::SHIFT, Key::F4);
    assert!(!editor.bench.session.is_in_run() && editor.bench.session.find("crate").is_none());
}

const HINGED: &str = r#"
entity = [{ name = "arm", position = [1, 2, 0], body = { mass = 2 }, collider = { shape = "box", size = [2, 0.1, 0.1] } }]
joint = [{ name = "pivot", type = "hinge", a = "arm", anchor = [0, 2, 0], axis = [0, 0, 1], limits = [-30, 10] }]"#;

#[test]
fn a_limit_is_dragged_in_a_run_and_the_joint_shows_its_angle_and_load() {
    let mut editor = TestEditor::new(HINGED);
    editor.key(Modifiers::NONE, Key::Period);
    editor.click("pivot");
    editor.click("Motion");
    let handles = editor.bench.viewport.limit_handles(&editor.bench.session).unwrap();
    let [from, to] = [-30_f32, -60.0].map(|angle| handles.position(edit::Limit::Low, angle.to_radians()).unwrap());
    editor.drag(pos2(from.x, from.y), pos2(to.x, to.y));
    for _ in 0..120 {
        editor.bench.session.step_once();
    }
    editor.send([]);
    // At rest the joint bears the arm's weight, whose lever is cos 60° m.
    let reading = |title: &str| {
        let (text, _) = editor.texts.iter().find(|(text, _)| text.starts_with(title)).expect(title);
        text[title.len()..].split(['°', ' ']).next().unwrap().parse::<f32>().unwrap()
    };
    for (title, expected) in [("Angle: ", -60.0), ("Force: ", 19.62), ("Torque: ", 9.81)] {
        assert!((reading(title) - expected).abs() < 0.5, "{title}{}", reading(title));
    }
    assert!(editor.shows("19.6 N"), "the inspector shows it too: {:?}", editor.texts);
}

#[test]
fn the_axis_picker_sets_and_reverses_an_axis() {
    let mut editor = TestEditor::new(HINGED);
    editor.click("pivot");
    let row = editor.text("World axis");
    let x = editor.texts.iter().find(|(text, at)| text == "X" && (at.y - row.y).abs() < 5.0 && at.x > row.x).unwrap().1;
    for expected in [Vec3::X, Vec3::NEG_X] {
        editor.drag(x, x);
        let session = &editor.bench.session;
        assert_eq!(session.world.get::<&topple_physics::Joint>(session.selection[0]).unwrap().axis, expected);
    }
}

#[test]
fn a_click_on_the_step_times_goes_to_that_step_and_an_island_can_be_selected() {
    let mut editor = TestEditor::new(&LEVEL.replace("[2, 0.5, 0]", "[-2, 1.5, 0]"));
    editor.click("Step time");
    for _ in 0..120 {
        editor.bench.session.step_once();
    }
    editor.send([]);
    let near_start = editor.text("0 ms") + vec2(30.0, -10.0);
    editor.drag(near_start, near_start);
    assert!((1..12).contains(&editor.bench.session.step()) && editor.shows("solver"), "{:?}", editor.texts);
    let island = editor.texts.iter().find(|(text, _)| text.contains("and 1 more: 2 pairs")).unwrap().0.clone();
    editor.click(&island);
    assert_eq!(editor.bench.session.selection.len(), 2);
}

#[test]
fn a_level_opens_in_the_view_in_which_it_was_left() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("level.toml");
    std::fs::write(&path, LEVEL).unwrap();
    let open = || {
        let mut editor = TestEditor::new("");
        editor.bench = Editor::scene(Scene::load(&path).unwrap()).into_workbench().unwrap();
        editor.bench.recall_view(Some(super::ViewFile(folder.path().join("state/views.json"))));
        editor.send([]);
        editor
    };
    let mut first = open();
    first.key(Modifiers::NONE, Key::Num3);
    first.key(Modifiers::NONE, Key::V);
    first.bench.remember_view();
    let second = open();
    assert_eq!(second.bench.session.camera, first.bench.session.camera);
    assert_eq!(second.bench.drawables.shading, crate::draw::Shading::Clay);
}

#[test]
fn a_click_selects_a_limb_whose_refit_is_an_override_until_it_is_reverted() {
    let model = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/scene/tests/scene/worm.gltf");
    let mut editor =
        TestEditor::new(&format!("entity = [{{ name = 'worm', mesh = '{}', ragdoll = {{}} }}]", model.display()));
    editor.size.y = 1600.0;
    editor.send([]);
    let top = editor.bench.session.find("worm/top").unwrap();
    let fitted = editor.bench.session.physics.bounds(top).unwrap();
    editor.drag(editor.on_screen(fitted.center()), editor.on_screen(fitted.center()));
    assert_eq!(editor.bench.session.selection, [top]);
    assert!(editor.shows("Limits") && !editor.shows("Overrides"), "{:?}", editor.texts);
    assert!(editor.text("top joint").y > editor.text("top").y, "its joint is listed under it");

    editor.click("box");
    let session = &editor.bench.session;
    assert!(matches!(session.world.get::<&Collider>(top).unwrap().shape, Shape::Cuboid { .. }));
    assert!(session.physics.bounds(top).unwrap().center().distance(fitted.center()) < 0.3 * fitted.size().y);
    assert!(editor.shows("Collider: Shape"), "{:?}", editor.texts);
    editor.click("Revert all");
    assert!(!editor.shows("Overrides") && editor.bench.session.physics.bounds(top) == Some(fitted));
}

#[test]
fn a_pair_is_measured_against_a_levels_triangles() {
    let mut editor = TestEditor::new(
        r#"entity = [
          { name = "pit", collider = { shape = "heightfield", size = [30, 30], heights = [[9, 9, 9, 9], [9, 0, 0, 9], [9, 0, 0, 9], [9, 9, 9, 9]] } },
          { name = "ball", position = [0, 0.75, 0], body = {}, collider = { shape = "sphere", radius = 0.5 } },
        ]"#,
    );
    editor.key(Modifiers::COMMAND, Key::A);
    assert!(editor.shows("Distance") && editor.texts.iter().any(|(text, _)| text == "0.25 m"), "{:?}", editor.texts);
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
    let mut editor = TestEditor::new(LEVEL);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rock.obj");
    std::fs::write(&path, "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n").unwrap();
    editor.pass(RawInput { dropped_files: vec![Arc::new(Dropped(path))], ..Default::default() });
    editor.send([]);
    assert_eq!(editor.bench.picture(1.0).0.lines.len(), 6);
    editor.click("mesh hull");
    editor.click("mesh box");
    editor.click("Done");
    assert_eq!(editor.bench.picture(1.0).0.lines.len(), 12);
    let session = &editor.bench.session;
    assert_eq!(session.world.get::<&Collider>(session.find("rock").unwrap()).unwrap().shape, Shape::MeshBox);
}

#[test]
fn an_import_changes_its_role_and_a_missing_file_is_relinked() {
    let mut editor = TestEditor::new("");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ground.obj");
    std::fs::write(&path, "v 0 0 0\nv 40 0 0\nv 0 2 0\nv 0 0 40\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n").unwrap();
    editor.pass(RawInput { dropped_files: vec![Arc::new(Dropped(path.clone()))], ..Default::default() });
    editor.send([]);
    assert!(editor.shows("Unpack") && editor.bench.session.world.len() == 2);
    editor.click("level");
    editor.click("prop");
    assert!(editor.shows("centimetres") && editor.bench.session.world.len() == 1);

    let scene = Scene::from_toml_lenient("entity = [{ name = 'level', instance = 'gone.obj' }]", folder.path());
    editor.bench = Editor::scene(scene.unwrap()).into_workbench().unwrap();
    editor.send([]);
    editor.click("Relink…");
    editor.key(Modifiers::COMMAND, Key::A);
    editor.enter(path.to_str().unwrap());
    assert!(editor.bench.session.find("level/ground").is_some() && !editor.shows("Relink…"));
}

#[test]
fn a_skinned_prop_is_offered_as_a_ragdoll_whose_copies_name_their_own_pieces() {
    let mut editor = TestEditor::new(LEVEL);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("worm.gltf");
    std::fs::write(&path, include_str!("../../crates/scene/tests/scene/worm.gltf")).unwrap();
    editor.pass(RawInput { dropped_files: vec![Arc::new(Dropped(path))], ..Default::default() });
    editor.send([]);
    assert!(editor.bench.session.find("worm/top joint").is_some());
    for text in ["prop", "prefab"] {
        editor.click(text);
    }
    assert!(!editor.shows("Import as") && editor.bench.session.find("worm/top joint").is_none());
    for text in ["prefab", "prop", "ragdoll", "one body", "one body", "ragdoll", "Done"] {
        editor.click(text);
    }

    let session = &mut editor.bench.session;
    let text = edit::copy(session).unwrap();
    let each = session.world.len() - 3;
    edit::duplicate_selection(session);
    edit::paste(session, &text);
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
    let mut editor =
        TestEditor::new(&LEVEL.replace("[2, 0.5, 0], body = {}", "[-1, 0.5, 0], body = { velocity = [-9, 0, 0] }"));
    for _ in 0..40 {
        editor.bench.session.step_once();
    }
    for text in ["ball", "Motion"] {
        editor.click(text);
    }
    assert!(editor.shows("What changed its motion in step 40") && editor.shows("gravity"));
    editor.bench.session.seek(1);
    editor.send([]);
    assert!(editor.text("contact with \"crate\"").y < editor.text("gravity").y);
    editor.click("contact with \"crate\"");
    assert!(editor.shows("contact with \"ball\""));
}

#[test]
fn a_primitive_is_fitted_to_its_mesh_and_layers_show_their_names() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.obj");
    std::fs::write(&path, "v 0 0 0\nv 6 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n").unwrap();
    let collider = "{ shape = 'cylinder', radius = 9, height = 9 }";
    let mut editor =
        TestEditor::new(&format!("entity = [{{ name = 'log', mesh = '{}', collider = {collider} }}]", path.display()));
    editor.bench.session.layers.names[0] = "scenery".into();
    for text in ["log", "Fit to mesh", "More", "scenery"] {
        editor.click(text);
    }
    assert!(editor.shows("scenery (0)"));
    let bounds = editor.bench.session.physics.bounds(editor.bench.session.selection[0]).unwrap();
    assert!(
        bounds.min.abs_diff_eq(Vec3::ZERO, 0.06) && bounds.max.abs_diff_eq(Vec3::new(6.0, 1.0, 1.0), 0.06),
        "{bounds:?}"
    );
}

#[test]
fn closing_with_unsaved_work_asks_and_can_save_it() {
    let mut editor = TestEditor::new(LEVEL);
    let folder = tempfile::tempdir().unwrap();
    editor.click("Add");
    editor.click("Cylinder");
    editor.bench.ask_to_quit();
    editor.send([]);
    editor.click("Cancel");
    assert!(!editor.bench.has_quit());
    editor.bench.ask_to_quit();
    editor.send([]);
    editor.click("Save");
    editor.enter(&folder.path().join("mine").to_string_lossy());
    assert!(editor.bench.has_quit());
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
        TestEditor::new(&(0..count).map(entity).collect::<String>()).bench.picture(1.0).0.mesh_draw_calls()
    };
    // A cube and a ball, each once for its shadow and once lit.
    assert_eq!([calls(3), calls(600)], [4, 4]);
}

#[test]
fn every_panel_lays_out_in_any_window_and_then_stops_redrawing() {
    let mut editor = TestEditor::new(LEVEL);
    editor.click("crate");
    editor.key(Modifiers::NONE, Key::Period);
    editor.key(Modifiers::NONE, Key::F1);
    for size in [vec2(1.0, 1.0), vec2(200.0, 90.0), vec2(3000.0, 2000.0)] {
        for tab in [Tab::Problems, Tab::Events, Tab::Motion, Tab::StepTime, Tab::Layers, Tab::Config] {
            editor.size = size;
            editor.bench.tab = Some(tab);
            for _ in 0..3 {
                editor.send([]);
            }
            editor.bench.picture(2.0);
            assert!(!editor.wants_frame && !editor.bench.session.is_unsaved(), "at {size}");
        }
    }
}
