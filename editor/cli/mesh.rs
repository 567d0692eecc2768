//! `topple mesh`.

use std::fmt;

use glam::Vec3;
use serde::Serialize;
use topple::output;
use topple_physics::{Decomposition, disk};
use topple_scene::Model;

use super::args;
use super::terminal::{number, print, print_message, vector};
use super::verdict::{Result, Verdict};

#[derive(Serialize)]
struct Description {
    triangles: usize,
    vertices: usize,
    area: f32,
    aabb_min: Vec3,
    aabb_max: Vec3,
    hull_vertices: usize,
    hull_volume: f32,
    /// How many hulls `--decompose` stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    hulls: Option<usize>,
}

pub fn describe(args: &args::Mesh) -> Result<Verdict> {
    let model = Model::load(&args.file)?;
    for warning in model.warnings() {
        print_message("warning", &warning.to_string());
    }
    let mesh = model.mesh();
    let mut hulls = None;
    if let Some(path) = &args.decompose {
        output::check(path, disk::Kind::HULLS, model.files())?;
        let decomposition = Decomposition::new(mesh);
        disk::replace(path, disk::Kind::HULLS, &decomposition.to_bytes())
            .map_err(|error| format!("{}: {error}", path.display()))?;
        hulls = Some(decomposition.hulls().len());
    }
    let corners = mesh.triangles().iter().map(|triangle| triangle.map(|i| mesh.positions()[i as usize].as_dvec3()));
    let description = Description {
        triangles: mesh.triangles().len(),
        vertices: mesh.positions().len(),
        area: corners.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum::<f64>() as f32,
        aabb_min: mesh.aabb().min,
        aabb_max: mesh.aabb().max,
        hull_vertices: mesh.hull().vertices().len(),
        hull_volume: mesh.hull().volume(),
        hulls,
    };
    print(args.output, &description)?;
    Ok(Verdict::Success)
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "triangles  {}, on {} vertices", self.triangles, self.vertices)?;
        writeln!(f, "size       {}", vector(self.aabb_max - self.aabb_min))?;
        writeln!(f, "bounds     {} to {}", vector(self.aabb_min), vector(self.aabb_max))?;
        writeln!(f, "area       {}", number(self.area))?;
        writeln!(f, "hull       {} vertices, volume {}", self.hull_vertices, number(self.hull_volume))?;
        self.hulls.map_or(Ok(()), |hulls| writeln!(f, "stored     {hulls} hulls"))
    }
}
