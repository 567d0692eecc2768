//! A server and two clients in one process, over connections that delay and lose packets.
//!
//! The players shoot at each other and throw grenades, and the second joins late. Each client checks every step that it
//! has simulated against the server's hash. `docs/netcode.md` explains the calls.
//!
//! `cargo run --example netcode`

mod client;
mod game;
mod link;
mod server;

use client::Client;
use link::{Link, Quality};
use server::{Reply, Request, Server};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The tick at which each seat's player connects.
const ARRIVALS: [u64; 2] = [0, 130];

struct Match {
    server: Server,
    clients: [Client; 2],
    /// For each client and tick, how far the shown character was from its position on the server. Sorted ascending.
    prediction_errors: Vec<f32>,
    /// The size of the last save that was sent to a joining player.
    welcome_bytes: usize,
}

/// The two directions between one client and the server.
struct Connection {
    to_server: Link<Request>,
    to_client: Link<Reply>,
}

/// Plays a match of `ticks` ticks.
///
/// The server and the clients share one clock here. A real client would estimate the server's clock and its own lead.
fn play(ticks: u64, quality: Quality, seed: u64) -> Result<Match> {
    let mut server = Server::new()?;
    let lead = quality.latency + 2;
    let mut clients = [Client::new(0, lead, seed * 8)?, Client::new(1, lead, seed * 8 + 1)?];
    let mut connections = [2, 4].map(|salt| Connection {
        to_server: Link::new(quality, seed * 8 + salt),
        to_client: Link::new(quality, seed * 8 + salt + 1),
    });
    let mut prediction_errors = Vec::new();
    let mut welcome_bytes = 0;
    for now in 1..=ticks {
        server.tick()?;
        for (seat, (client, connection)) in clients.iter_mut().zip(&mut connections).enumerate() {
            if now <= ARRIVALS[seat] {
                continue;
            }
            if let Some(reply) = server.reply(seat) {
                if let Reply::Welcome(sent) = &reply {
                    welcome_bytes = sent.save.len();
                }
                connection.to_client.send(now, reply);
            }
            for reply in connection.to_client.receive(now) {
                client.receive(reply)?;
            }
            client.catch_up(now)?;
            client.act()?;
            connection.to_server.send(now, client.request());
            for request in connection.to_server.receive(now) {
                server.receive(seat, request);
            }

            if let Some(shown) = client.shown_positions.remove(&now)
                && let Some((_, actual)) = server.game.player(seat)
            {
                prediction_errors.push(shown.distance(actual));
            }
        }
    }
    // Deliver the final replies without loss, so that every step gets checked.
    for (seat, client) in clients.iter_mut().enumerate() {
        if let Some(reply) = server.reply(seat) {
            client.receive(reply)?;
        }
        client.catch_up(ticks)?;
    }
    prediction_errors.sort_by(f32::total_cmp);
    Ok(Match { server, clients, prediction_errors, welcome_bytes })
}

fn main() -> Result<()> {
    let Match { server, clients, prediction_errors, welcome_bytes } = play(1200, Quality { latency: 8, loss: 0.1 }, 1)?;
    for (seat, client) in clients.iter().enumerate() {
        println!(
            "Player {seat} agrees with the server on all {} steps, after {} rewinds.",
            client.checked_steps, client.rewinds
        );
    }
    println!("The late player joined from a save of {welcome_bytes} bytes.");
    println!(
        "Of {} shots, {} hit. With no lag compensation, {} would have.",
        server.shots, server.hits, server.uncompensated_hits
    );
    println!(
        "In nine ticks of ten, a player saw themself within {:.3} m of the server.",
        prediction_errors[prediction_errors.len() * 9 / 10]
    );
    Ok(())
}

#[test]
fn no_client_diverges_from_the_server() {
    use game::{Player, Spark};

    for (seed, latency, loss) in [(0, 0, 0.0), (1, 6, 0.1), (2, 10, 0.3)] {
        let Match { server, clients, prediction_errors, .. } = play(500, Quality { latency, loss }, seed).unwrap();
        for (client, arrival) in clients.iter().zip(ARRIVALS) {
            assert_eq!((client.confirmed.unwrap().step, client.game.hash()), (500, server.game.hash()), "seed {seed}");
            assert!(
                u64::from(client.checked_steps) > 460 - arrival && (latency == 0 || client.rewinds > 10),
                "seed {seed}"
            );
            let sparks = |game: &game::Game| {
                let mut sparks: Vec<Spark> = game.all().into_iter().map(|(_, spark)| spark).collect();
                sparks.sort_by_key(|spark| (spark.ticks_left, spark.position.x.to_bits()));
                sparks
            };
            assert_eq!(sparks(&client.game), sparks(&server.game), "seed {seed}");
        }
        let throws =
            server.ticks.iter().flat_map(|record| record.tick.inputs).flatten().filter(|input| input.throw.is_some());
        assert!(throws.count() > 3 && server.game.all::<Player>().iter().all(|(_, player)| player.wounds > 0));
        let is_most_shots = |hits: u32| hits * 4 > server.shots * 3;
        assert!(is_most_shots(server.hits), "seed {seed}: {} of {} shots", server.hits, server.shots);
        assert!(
            latency == 0 || !is_most_shots(server.uncompensated_hits),
            "seed {seed}: {}",
            server.uncompensated_hits
        );
        assert!(
            prediction_errors[prediction_errors.len() / 2] < 1e-3,
            "seed {seed}: {} m",
            prediction_errors[prediction_errors.len() / 2]
        );
    }
}
