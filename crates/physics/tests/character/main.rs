//! The character controller and the search for things to use, as a game would drive them.

mod bodies;
mod fixture;
mod gameplay;
mod interaction;
mod joints;
mod jumping;
mod laws;
mod mass;
mod riding;
mod routes;
mod stairs;
mod together;
mod up;
mod walking;
