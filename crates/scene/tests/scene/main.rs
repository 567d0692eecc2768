//! Scene files and mesh import, through the public API.

mod actions;
mod authored;
mod compression;
mod config;
mod conformance;
mod encodings;
mod fuzz;
mod gltf;
mod ignores;
mod instances;
mod loading;
mod machines;
mod materials;
mod obj_stl;
mod pool;
mod ragdolls;
mod refusals;
mod saving;
mod skins;
mod support;
mod vehicles;
