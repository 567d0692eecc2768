//! A server and two clients in one process, over connections that delay and lose packets.
//!
//! The players shoot at each other and throw grenades, and the second joins late. Each client checks every step that it
//! has simulated against the server's hash. `docs/netcode.md` explains the calls.
//!
//! `cargo run --release --example netcode`

mod client;
mod game;
mod link;
mod server;

use client::Client;
use link::{Link, Quality};
use server::{Reply, Server};
use topple_physics::glam::Vec3;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// By seat, the tick at which the player connects.
const ARRIVALS: [u64; 2] = [0, 130];

struct Match {
    server: Server,
    clients: [Client; 2],
    /// How far from the truth each client showed its own character, in each tick, rising.
    errors: Vec<f32>,
    /// In bytes.
    welcome: usize,
}

/// All sides share one clock here. A real client would estimate the server's, and its own lead.
fn play(ticks: u64, quality: Quality, seed: u64) -> Result<Match> {
    let (mut server, lead) = (Server::new()?, quality.latency + 2);
    let mut clients = [Client::new(0, lead, seed * 8)?, Client::new(1, lead, seed * 8 + 1)?];
    let mut links = [2, 4].map(|salt| (Link::new(quality, seed * 8 + salt), Link::new(quality, seed * 8 + salt + 1)));
    let (mut errors, mut welcome) = (Vec::new(), 0);
    for now in 1..=ticks {
        server.tick()?;
        for (seat, (client, (up, down))) in
            clients.iter_mut().zip(&mut links).enumerate().filter(|(seat, _)| now > ARRIVALS[*seat])
        {
            if let Some(reply) = server.reply(seat) {
                welcome = if let Reply::Welcome(sent) = &reply { sent.save.len() } else { welcome };
                down.send(now, reply);
            }
            down.receive(now).into_iter().try_for_each(|reply| client.receive(reply))?;
            client.catch_up(now)?;
            client.act()?;
            up.send(now, client.request());
            up.receive(now).into_iter().for_each(|request| server.receive(seat, request));

            let (shown, truth): (Option<Vec3>, _) = (client.shown.remove(&now), server.game.player(seat));
            errors.extend(shown.zip(truth).map(|(shown, (_, truth))| shown.distance(truth)));
        }
    }
    // The last word gets through.
    for (seat, client) in clients.iter_mut().enumerate() {
        server.reply(seat).into_iter().try_for_each(|reply| client.receive(reply))?;
        client.catch_up(ticks)?;
    }
    errors.sort_by(f32::total_cmp);
    Ok(Match { server, clients, errors, welcome })
}

fn main() -> Result<()> {
    let Match { server, clients, errors, welcome } = play(1200, Quality { latency: 8, loss: 0.1 }, 1)?;
    for (seat, client) in clients.iter().enumerate() {
        println!(
            "Player {seat} agrees with the server on all {} steps, after {} rewinds.",
            client.checked, client.rewinds
        );
    }
    println!("The late player joined from a save of {welcome} bytes.");
    println!(
        "Of {} shots, {} struck. With no lag compensation, {} would have.",
        server.shots, server.hits, server.uncompensated_hits
    );
    println!("In nine ticks of ten, a player saw themself within {:.3} m of the truth.", errors[errors.len() * 9 / 10]);
    Ok(())
}

#[test]
fn no_client_parts_from_the_server() {
    use game::{Player, Spark};

    for (seed, latency, loss) in [(0, 0, 0.0), (1, 6, 0.1), (2, 10, 0.3)] {
        let Match { server, clients, errors, .. } = play(500, Quality { latency, loss }, seed).unwrap();
        for (client, arrival) in clients.iter().zip(ARRIVALS) {
            assert_eq!((client.confirmed.unwrap().0, client.game.hash()), (500, server.game.hash()), "seed {seed}");
            assert!(u64::from(client.checked) > 460 - arrival && (latency == 0 || client.rewinds > 10), "seed {seed}");
            let sparks = |game: &game::Game| {
                let mut sparks: Vec<Spark> = game.all().into_iter().map(|(_, spark)| spark).collect();
                sparks.sort_by_key(|spark| (spark.ticks_left, spark.place.x.to_bits()));
                sparks
            };
            assert_eq!(sparks(&client.game), sparks(&server.game), "seed {seed}");
        }
        let throws =
            server.ticks.iter().flat_map(|(tick, _)| tick.inputs).flatten().filter(|input| input.throw.is_some());
        assert!(throws.count() > 3 && server.game.all::<Player>().iter().all(|(_, player)| player.wounds > 0));
        let mostly = |hits: u32| hits * 4 > server.shots * 3;
        assert!(mostly(server.hits), "seed {seed}: {} of {} shots", server.hits, server.shots);
        assert!(latency == 0 || !mostly(server.uncompensated_hits), "seed {seed}: {}", server.uncompensated_hits);
        assert!(errors[errors.len() / 2] < 1e-3, "seed {seed}: {} m", errors[errors.len() / 2]);
    }
}
