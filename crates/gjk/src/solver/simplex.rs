//! The point of a vertex, segment, triangle or tetrahedron that is nearest the origin.

use glam::DVec3;

use super::{Source, Tag, Vertex};

/// The fewest points of the Minkowski difference whose hull contains the nearest point found so far.
#[derive(Clone, Copy, Default)]
pub(crate) struct Simplex<T> {
    pub vertices: [Vertex<T>; 4],
    pub len: usize,
    /// The point of the simplex that is nearest the origin. It is zero once a tetrahedron contains the origin.
    pub nearest: DVec3,
}

/// A point of each shape, in that shape's local space. Together they give one point of the Minkowski difference.
#[derive(Clone, Copy, Default)]
pub(crate) struct Witnesses {
    pub a: DVec3,
    pub b: DVec3,
}

/// Where the origin lies relative to an edge of a tetrahedron, within the two faces that share the edge.
#[derive(Clone, Copy)]
struct EdgeSides {
    /// Whether the origin projects to the inner side of the edge in the face that follows it.
    inside_next: bool,
    /// Whether the origin projects to the inner side of the edge in the face that precedes it.
    inside_previous: bool,
}

impl<T: Tag> Simplex<T> {
    /// Adds a vertex that lies beyond `nearest` in the direction of the origin, and drops unneeded vertices.
    ///
    /// The new vertex is always part of the result, so only the edges and faces that contain it are tested.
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
        self.vertices[0] = a;
        self.len = 1;
        self.nearest = a.point;
    }

    #[inline(always)]
    fn set_edge(&mut self, a: Vertex<T>, b: Vertex<T>) {
        let edge = b.point - a.point;
        self.vertices[0] = a;
        self.vertices[1] = b;
        self.len = 2;
        self.nearest = a.point - edge * (a.point.dot(edge) / edge.length_squared());
    }

    #[inline(always)]
    fn set_face(&mut self, a: Vertex<T>, b: Vertex<T>, c: Vertex<T>, normal: DVec3) {
        self.vertices[0] = a;
        self.vertices[1] = b;
        self.vertices[2] = c;
        self.len = 3;
        self.nearest = normal * (a.point.dot(normal) / normal.length_squared());
    }

    #[inline(always)]
    fn reduce_triangle(&mut self, a: Vertex<T>, b: Vertex<T>, c: Vertex<T>) {
        let ab = b.point - a.point;
        let ac = c.point - a.point;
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
        let ab = b.point - a.point;
        let ac = c.point - a.point;
        let ad = d.point - a.point;
        let abc = ab.cross(ac);
        let acd = ac.cross(ad);
        let adb = ad.cross(ab);
        let inward = abc.dot(ad);
        let outside = |normal: DVec3| normal.dot(a.point) * inward >= 0.0;
        let out_abc = outside(abc);
        let out_acd = outside(acd);
        let out_adb = outside(adb);
        if !(out_abc | out_acd | out_adb) {
            self.vertices = [a, b, c, d];
            self.len = 4;
            self.nearest = DVec3::ZERO;
            return;
        }
        let sides = |edge: DVec3, next_normal: DVec3, previous_normal: DVec3| {
            let cross = a.point.cross(edge);
            EdgeSides { inside_next: next_normal.dot(cross) > 0.0, inside_previous: previous_normal.dot(cross) < 0.0 }
        };
        let ab_sides = sides(ab, abc, adb);
        let ac_sides = sides(ac, acd, abc);
        let ad_sides = sides(ad, adb, acd);
        let in_edge_region =
            |sides: EdgeSides, edge: DVec3| !sides.inside_next & !sides.inside_previous & (a.point.dot(edge) < 0.0);
        if out_abc & ab_sides.inside_next & ac_sides.inside_previous {
            self.set_face(a, b, c, abc);
        } else if out_acd & ac_sides.inside_next & ad_sides.inside_previous {
            self.set_face(a, c, d, acd);
        } else if out_adb & ad_sides.inside_next & ab_sides.inside_previous {
            self.set_face(a, d, b, adb);
        } else if in_edge_region(ab_sides, ab) {
            self.set_edge(a, b);
        } else if in_edge_region(ac_sides, ac) {
            self.set_edge(a, c);
        } else if in_edge_region(ad_sides, ad) {
            self.set_edge(a, d);
        } else {
            *self = Self::nearest_face(a, [b, c, d]);
        }
    }

    /// The nearest of the three faces that contain `a`, found by comparing distances.
    ///
    /// On the border between Voronoi regions, rounding can make every region test fail. This comparison cannot fail.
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
    /// The witness points of `nearest`.
    #[inline]
    pub fn witnesses(&self) -> Witnesses {
        let [a, b, c, d] = self.vertices.map(|vertex| vertex.point - self.nearest);
        match self.len {
            0 | 1 => blend(&self.vertices, [1.0]),
            2 => blend(&self.vertices, [b.dot(b - a), a.dot(a - b)]),
            3 => blend(&self.vertices, triangle_weights([a, b, c])),
            _ => blend(&self.vertices, tetrahedron_weights([a, b, c, d])),
        }
    }
}

/// The barycentric weights of the origin's projection onto the triangle's plane. They are not normalized.
#[inline]
pub(super) fn triangle_weights([a, b, c]: [DVec3; 3]) -> [f64; 3] {
    let normal = (b - a).cross(c - a);
    [b.cross(c - b), c.cross(a - c), a.cross(b - a)].map(|area| area.dot(normal))
}

/// The barycentric weights of the origin, not normalized. All are positive if the origin is inside the tetrahedron.
#[inline]
pub(super) fn tetrahedron_weights([a, b, c, d]: [DVec3; 4]) -> [f64; 4] {
    let ab = a.cross(b);
    let cd = c.cross(d);
    let volumes = [b.dot(cd), -a.dot(cd), d.dot(ab), -c.dot(ab)];
    let sign = 1f64.copysign(volumes.iter().sum());
    volumes.map(|volume| volume * sign)
}

/// The weighted mean of the vertices' support points. Negative weights count as 0, so each result lies in its shape.
#[inline]
pub(super) fn blend<const N: usize>(vertices: &[Vertex<Source>], weights: [f64; N]) -> Witnesses {
    let mut a = DVec3::ZERO;
    let mut b = DVec3::ZERO;
    let mut total = 0.0;
    for (vertex, weight) in vertices.iter().zip(weights) {
        let weight = if weight > 0.0 { weight } else { 0.0 };
        a += vertex.tag.a.as_dvec3() * weight;
        b += vertex.tag.b.as_dvec3() * weight;
        total += weight;
    }
    if total > 0.0 {
        Witnesses { a: a / total, b: b / total }
    } else {
        Witnesses { a: vertices[0].tag.a.as_dvec3(), b: vertices[0].tag.b.as_dvec3() }
    }
}
