//! The point of a vertex, segment, triangle or tetrahedron that is nearest the origin.

use glam::DVec3;

use super::{Source, Tag, Vertex};

/// The fewest known points of the difference whose hull holds the nearest point found so far.
#[derive(Clone, Copy, Default)]
pub(crate) struct Simplex<T> {
    pub vertices: [Vertex<T>; 4],
    pub len: usize,
    /// Zero once a tetrahedron holds the origin.
    pub nearest: DVec3,
}

impl<T: Tag> Simplex<T> {
    /// Adds a vertex that lies beyond `nearest` as seen towards the origin, and drops those no longer needed.
    ///
    /// Such a vertex is always part of the answer, so only the edges and faces that meet in it need a look.
    #[inline(always)]
    pub fn add(&mut self, a: Vertex<T>) {
        let [b, c, d, _] = self.vertices;
        match self.len {
            0 => self.set_vertex(a),
            1 if a.point.dot(b.point - a.point) < 0.0 => self.set_edge(a, b),
            1 => self.set_vertex(a),
            2 => self.reduce_triangle(a, b, c),
            _ => self.reduce_tetrahedron(a, [b, c, d]),
        }
    }

    #[inline(always)]
    fn set_vertex(&mut self, a: Vertex<T>) {
        (self.vertices[0], self.len, self.nearest) = (a, 1, a.point);
    }

    #[inline(always)]
    fn set_edge(&mut self, a: Vertex<T>, b: Vertex<T>) {
        let edge = b.point - a.point;
        (self.vertices[0], self.vertices[1], self.len) = (a, b, 2);
        self.nearest = a.point - edge * (a.point.dot(edge) / edge.length_squared());
    }

    #[inline(always)]
    fn set_face(&mut self, a: Vertex<T>, b: Vertex<T>, c: Vertex<T>, normal: DVec3) {
        (self.vertices[0], self.vertices[1], self.vertices[2], self.len) = (a, b, c, 3);
        self.nearest = normal * (a.point.dot(normal) / normal.length_squared());
    }

    #[inline(always)]
    fn reduce_triangle(&mut self, a: Vertex<T>, b: Vertex<T>, c: Vertex<T>) {
        let (ab, ac) = (b.point - a.point, c.point - a.point);
        let normal = ab.cross(ac);
        let needs_b = normal.dot(ac.cross(a.point)) > 0.0;
        let needs_c = normal.dot(a.point.cross(ab)) > 0.0;
        if needs_b & needs_c {
            self.set_face(a, b, c, normal);
        } else if !needs_c & (a.point.dot(ab) < 0.0) {
            self.set_edge(a, b);
        } else if !needs_b & (a.point.dot(ac) < 0.0) {
            self.set_edge(a, c);
        } else {
            self.set_vertex(a);
        }
    }

    #[inline(always)]
    fn reduce_tetrahedron(&mut self, a: Vertex<T>, [b, c, d]: [Vertex<T>; 3]) {
        let (ab, ac, ad) = (b.point - a.point, c.point - a.point, d.point - a.point);
        let (abc, acd, adb) = (ab.cross(ac), ac.cross(ad), ad.cross(ab));
        let inward = abc.dot(ad);
        let outside = |normal: DVec3| normal.dot(a.point) * inward >= 0.0;
        let (out_abc, out_acd, out_adb) = (outside(abc), outside(acd), outside(adb));
        if !(out_abc | out_acd | out_adb) {
            (self.vertices, self.len, self.nearest) = ([a, b, c, d], 4, DVec3::ZERO);
            return;
        }
        // For each edge, whether the origin lies over the inner side of it in the face after and the face before.
        let sides = |edge: DVec3, after: DVec3, before: DVec3| {
            let across = a.point.cross(edge);
            (after.dot(across) > 0.0, before.dot(across) < 0.0)
        };
        let (on_b, on_c, on_d) = (sides(ab, abc, adb), sides(ac, acd, abc), sides(ad, adb, acd));
        let on_edge = |(after, before): (bool, bool), edge: DVec3| !after & !before & (a.point.dot(edge) < 0.0);
        if out_abc & on_b.0 & on_c.1 {
            self.set_face(a, b, c, abc);
        } else if out_acd & on_c.0 & on_d.1 {
            self.set_face(a, c, d, acd);
        } else if out_adb & on_d.0 & on_b.1 {
            self.set_face(a, d, b, adb);
        } else if on_edge(on_b, ab) {
            self.set_edge(a, b);
        } else if on_edge(on_c, ac) {
            self.set_edge(a, c);
        } else if on_edge(on_d, ad) {
            self.set_edge(a, d);
        } else {
            *self = Self::nearest_face(a, [b, c, d]);
        }
    }

    /// On a border between regions rounding can reject all of them; comparing distances cannot.
    #[cold]
    fn nearest_face(a: Vertex<T>, [b, c, d]: [Vertex<T>; 3]) -> Self {
        let faces = [(b, c), (c, d), (d, b)].map(|(first, second)| {
            let mut face = Self::default();
            face.reduce_triangle(a, first, second);
            face
        });
        let nearer = |x: Self, y: Self| if y.nearest.length_squared() < x.nearest.length_squared() { y } else { x };
        nearer(nearer(faces[0], faces[1]), faces[2])
    }
}

impl Simplex<Source> {
    /// The point of each shape, in its own space, whose difference is `nearest`.
    #[inline]
    pub fn witnesses(&self) -> (DVec3, DVec3) {
        let [a, b, c, d] = self.vertices.map(|vertex| vertex.point - self.nearest);
        match self.len {
            0 | 1 => blend(&self.vertices, [1.0]),
            2 => blend(&self.vertices, [b.dot(b - a), a.dot(a - b)]),
            3 => blend(&self.vertices, triangle_weights([a, b, c])),
            _ => blend(&self.vertices, tetrahedron_weights([a, b, c, d])),
        }
    }
}

/// Each corner's share, up to a common factor, of the origin's shadow on the triangle's plane.
#[inline]
pub(super) fn triangle_weights([a, b, c]: [DVec3; 3]) -> [f64; 3] {
    let normal = (b - a).cross(c - a);
    [b.cross(c - b), c.cross(a - c), a.cross(b - a)].map(|area| area.dot(normal))
}

/// Each corner's share of the origin, up to a common factor. All are positive if it is inside.
#[inline]
pub(super) fn tetrahedron_weights([a, b, c, d]: [DVec3; 4]) -> [f64; 4] {
    let (ab, cd) = (a.cross(b), c.cross(d));
    let volumes = [b.dot(cd), -a.dot(cd), d.dot(ab), -c.dot(ab)];
    let sign = 1f64.copysign(volumes.iter().sum());
    volumes.map(|volume| volume * sign)
}

/// A mean of the vertices' sources. No weight is negative, so each result lies in its shape.
#[inline]
pub(super) fn blend<const N: usize>(vertices: &[Vertex<Source>], weights: [f64; N]) -> (DVec3, DVec3) {
    let (mut a, mut b, mut total) = (DVec3::ZERO, DVec3::ZERO, 0.0);
    for (vertex, weight) in vertices.iter().zip(weights) {
        let weight = if weight > 0.0 { weight } else { 0.0 };
        a += vertex.tag.a.as_dvec3() * weight;
        b += vertex.tag.b.as_dvec3() * weight;
        total += weight;
    }
    if total > 0.0 { (a / total, b / total) } else { (vertices[0].tag.a.as_dvec3(), vertices[0].tag.b.as_dvec3()) }
}
