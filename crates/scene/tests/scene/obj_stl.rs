//! OBJ and STL import.

use topple_scene::Model;

use crate::support::*;

#[test]
fn obj_reads_the_same_however_it_was_saved() {
    let forms: [Vec<u8>; 11] = [
        CORNER_OBJ.into(),
        CORNER_OBJ.replace('\n', "\r\n").into(),
        CORNER_OBJ.replace('\n', "\r").into(),
        format!("\u{feff}{CORNER_OBJ}").into(),
        utf16(CORNER_OBJ),
        [b"# caf\xe9\no caf\xe9\n", CORNER_OBJ.as_bytes()].concat(),
        format!("mtllib lost.mtl\nusemtl\n{CORNER_OBJ}v 9 9 9\nl 1 5\np 5\nf 1 5").into(),
        CORNER_OBJ.replace("f 1 3", "f 1 \\\n 3").replace(" 1\n", "\t1 # top\n").into(),
        CORNER_OBJ.replace("f 2 3 4", "vn 0 0 1\nvt 0.5\nf -3/1/1 -2/7/ -1//9").into(),
        CORNER_OBJ.replace("v 0 0 0", "v 0 0 0 1 0 0 1").replace("v 1 0 0", "v 1 0 0 0.5").into(),
        "f 1 3 2\ng a\nf 1 2 4\nf 1 4 3\nf 2 3 4\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1".into(),
    ];
    for form in forms {
        let model = import("corner.OBJ", &form).unwrap();
        assert_eq!(model.mesh().triangles().len(), 4);
        assert_eq!(bounds(&model), [[0.0; 3], [1.0; 3]]);
        assert_near(volume(&model), 1.0 / 6.0);
    }
}

#[test]
fn a_concave_face_is_covered_once_from_any_corner_either_way() {
    let outline = [[0, 0], [3, 0], [3, 3], [2, 3], [2, 1], [1, 1], [1, 3], [0, 3]];
    for (start, side) in (0..8).flat_map(|start| [(start, 1), (start, -1)]) {
        let vertices = outline.map(|[y, z]| format!("v 0 {y} {}\n", z * side)).concat();
        let face: String = (0..8).map(|i| format!(" {}", (start + i) % 8 + 1)).collect();
        let model = import("u.obj", format!("{vertices}f{face}")).unwrap();
        assert_near(area(&model), 7.0);
        assert!(triangles(&model).all(|[a, b, c]| (b - a).cross(c - a).x * side as f32 >= 0.0));
    }
}

#[test]
fn a_face_may_reach_a_hole_along_a_bridge() {
    let vertices = "v 0 0 0\nv 4 0 0\nv 4 4 0\nv 0 4 0\nv 1 1 0\nv 1 3 0\nv 3 3 0\nv 3 1 0\n";
    assert_near(area(&import("wall.obj", format!("{vertices}f 1 2 3 4 1 5 6 7 8 5")).unwrap()), 12.0);
}

#[test]
fn obj_takes_normals_and_the_material_colour() {
    let folder = Folder::new();
    let library = folder.write("my paint.mtl", "Ka junk\nnewmtl red\nKd 1 0 0.5\nmap_Kd lost.png\nillum x\n");
    let text = "mtllib my paint.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvn 0 0 2\nusemtl red\nf 1//1 2//1 3//1";
    let model = Model::load(folder.write("a.obj", text)).unwrap();
    assert_eq!(model.materials().tints, [[1.0, 0.0, 0.5]; 3]);
    assert_eq!(model.normals(), [glam::Vec3::Z; 3]);
    assert!(model.files().contains(&library));
}

#[test]
fn obj_vertices_are_in_order_of_first_use_and_each_material_has_its_own() {
    let folder = Folder::new();
    folder.write("a.mtl", "newmtl red\nKd 1 0 0\nnewmtl glass\nKd 0 0 1\nd 0.25\n");
    let faces = "usemtl red\nf 3 1 2\ng again\nusemtl red\nf 1 4 3\nusemtl glass\nf 2 3 4\n";
    let positions = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n";
    // The materials apply even if the faces come before their positions.
    for text in [format!("mtllib a.mtl\n{positions}{faces}"), format!("{faces}{positions}mtllib a.mtl")] {
        let model = Model::load(folder.write("a.obj", text)).unwrap();
        assert_eq!(model.mesh().positions(), [2, 0, 1, 3, 1, 2, 3].map(|i| glam::Vec3::from(CORNERS[i])));
        assert_eq!(model.mesh().triangles(), [[0, 1, 2], [1, 3, 0], [4, 5, 6]]);
        let parts: Vec<_> =
            model.materials().submeshes.iter().map(|part| (part.triangles.clone(), part.opacity)).collect();
        assert_eq!(parts, [(0..2, 1.0), (2..3, 0.25)]);
        assert_eq!(model.materials().tints[3..5], [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]);
    }
}

#[test]
fn obj_texture_coordinates_split_vertices_and_start_at_the_top() {
    let folder = Folder::new();
    folder.write("a.mtl", "newmtl wood\nmap_Kd -s 2 2 2 art\\wood.png\n");
    let faces = "vt 0.25 0\nvt 0.5 1\nusemtl wood\nf 1/1 2/1 3/1\nf 1/2 3/1 2/1";
    let model =
        Model::load(folder.write("a.obj", format!("mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\n{faces}"))).unwrap();
    assert_eq!(model.materials().uvs, [[0.25, 1.0], [0.25, 1.0], [0.25, 1.0], [0.5, 0.0]].map(glam::Vec2::from));
    assert!(model.files().contains(&folder.path().join("art/wood.png")));
}

#[test]
fn obj_faults_name_their_line() {
    assert_says(import("a.obj", CORNER_OBJ.replace("f 1 2 4", "f 1 2 40")), &["a.obj:6:", "vertex 40"]);
    assert_says(import("a.obj", CORNER_OBJ.replace("f 1 2 4", "f 0 1 2")), &[":6:", "`0`"]);
    assert_says(import("a.obj", CORNER_OBJ.replace("v 0 1 0", "v 0 nan 0")), &[":3:", "nan"]);
    assert_says(import("a.obj", CORNER_OBJ.replace("v 0 1 0", "v 0 1,5 0")), &[":3:", "1,5"]);
    assert_says(import("a.obj", "v 0 0 0\nv 1 \\"), &[":2:", "three numbers"]);
    assert_says(import("a.obj", "v 0 0 0"), &["no triangles"]);
    assert_says(import("a.fbx", "x"), &["a.fbx", "glTF"]);
    assert_says(import("a.glb", "version https://git-lfs"), &["git lfs pull"]);
}

#[test]
fn stl_reads_the_same_however_it_was_saved() {
    let text = ascii_stl(0.0);
    let mut uncounted = binary_stl("");
    uncounted[80] = 0;
    let forms: [Vec<u8>; 9] = [
        binary_stl("made by hand"),
        binary_stl("solid yet binary\n"),
        [binary_stl("solid "), vec![0; 7]].concat(),
        uncounted,
        text.clone().into(),
        text.to_uppercase().replace('\n', "\r\n").into(),
        text.replace('\n', " ").into(),
        text.replace("endsolid vertex loop\n", "").into(),
        utf16(&text),
    ];
    for form in forms {
        let model = import("corner.STL", form).unwrap();
        assert_eq!((model.mesh().positions().len(), model.mesh().triangles().len()), (4, 4));
        assert_near(volume(&model), 1.0 / 6.0);
    }
}

#[test]
fn every_solid_of_a_text_stl_is_read() {
    let model = import("two.stl", ascii_stl(0.0) + &ascii_stl(5.0)).unwrap();
    assert_eq!(bounds(&model), [[0.0; 3], [6.0, 1.0, 1.0]]);
}

#[test]
fn a_cut_stl_is_refused() {
    let mut bytes = binary_stl("solid part");
    bytes[80..84].fill(0xff);
    assert_says(import("a.stl", bytes), &["claims 4294967295 triangles", "holds 4"]);
    assert_says(import("a.stl", &ascii_stl(0.0)[..150]), &["a.stl:", "cut short"]);
}

#[test]
fn a_backslash_continues_only_geometry() {
    let text = format!("mtllib C:\\art\\\n{}", CORNER_OBJ.replace("f 1 3 2", "f 1 \\\n3 2 # from C:\\"));
    assert_eq!(import("corner.obj", text).unwrap().mesh(), import("corner.obj", CORNER_OBJ).unwrap().mesh());
}
