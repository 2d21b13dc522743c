//! The library's recorder, against a server over HTTPS.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::Duration;

use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::api::events::v1::Event as Stored;
use kube::api::{DeleteParams, ListParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config};
use tokio::net::{TcpListener, TcpStream};
use towtank::{Counts, Event, Recorder};
use towtank_engine::Selection;
use towtank_server::{Options, Server};

const AMPLE: Duration = Duration::from_secs(300);
const ANY_PORT: (Ipv4Addr, u16) = (Ipv4Addr::LOCALHOST, 0);

async fn server() -> Server {
    let selection = Selection::default().with_components(&["none"]).unwrap();
    Server::bind(Options { selection, ..Options::default() }).await.unwrap()
}

async fn client(server: &Server, address: SocketAddr) -> Client {
    let kubeconfig = Kubeconfig::from_yaml(&server.kubeconfig().to_string()).unwrap();
    let mut config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await.unwrap();
    (config.cluster_url, config.proxy_url) = (format!("https://{address}").parse().unwrap(), None);
    config.try_into().unwrap()
}

fn pod(namespace: &str, name: &str) -> ObjectReference {
    let (kind, namespace, name) = (Some("Pod".into()), Some(namespace.into()), Some(name.into()));
    ObjectReference { kind, namespace, name, ..ObjectReference::default() }
}

/// How many occurrences the server's Events tell of.
async fn stored(client: &Client) -> u64 {
    let events = Api::<Stored>::all(client.clone()).list(&ListParams::default()).await.unwrap();
    let count = |event: Stored| event.series.map(|series| series.count).or(event.deprecated_count).unwrap_or(1);
    events.into_iter().map(count).sum::<i32>().try_into().unwrap()
}

/// Records in each way that has its own fate, on through the shutdown, and returns the fates to expect.
fn record_through_shutdown(recorder: &Recorder, thread: usize, under_way: &Barrier) -> Counts {
    let mut expected = Counts::default();
    for round in 0.. {
        // Few enough about each Pod that none is filtered.
        let name = format!("pod-{thread}-{}", round / 20);
        let (event, fate) = match round % 5 {
            0 => (Event::warning(&pod("absent", &name), "Lost", "No such Namespace"), &mut expected.refused),
            1 | 2 => (Event::normal(&pod("default", &name), "Synced", "Again"), &mut expected.delivered),
            _ => (
                Event::normal(&pod("default", &name), "Seen", "").through_events_api("See", None),
                &mut expected.delivered,
            ),
        };
        *if recorder.record(event) { fate } else { &mut expected.dropped } += 1;
        if round == 50 {
            under_way.wait();
        } else if round > 50 && expected.dropped >= 50 {
            break;
        }
    }
    expected
}

#[tokio::test(flavor = "multi_thread")]
async fn many_threads_record_through_a_shutdown_and_the_counts_add_up() {
    const THREADS: usize = 8;
    let server = server().await;
    let client = client(&server, server.address()).await;
    let _running = server.start().await.unwrap();
    let (recorder, under_way) = (Recorder::start(client.clone(), "tester", "one"), Arc::new(Barrier::new(THREADS + 1)));
    let threads: [_; THREADS] = std::array::from_fn(|index| {
        let (recorder, under_way) = (recorder.clone(), under_way.clone());
        thread::spawn(move || record_through_shutdown(&recorder, index, &under_way))
    });
    under_way.wait();
    let (first, second) = tokio::join!(recorder.shutdown(AMPLE), recorder.shutdown(AMPLE));

    let expected = threads.map(|thread| thread.join().unwrap());
    let sum = |fate: fn(&Counts) -> u64| expected.iter().map(fate).sum::<u64>();
    let (delivered, refused, dropped) = (sum(|of| of.delivered), sum(|of| of.refused), sum(|of| of.dropped));
    assert_eq!(recorder.counts(), Counts { delivered, filtered: 0, refused, dropped });
    assert_eq!([first.delivered, second.delivered, stored(&client).await], [delivered; 3]);
    assert!(!recorder.record(Event::normal(&pod("default", "late"), "Late", "")));
    assert_eq!(recorder.shutdown(Duration::ZERO).await.dropped, dropped + 1);
}

#[tokio::test]
async fn a_flood_is_filtered_and_a_deleted_event_is_made_again() {
    let server = server().await;
    let client = client(&server, server.address()).await;
    let _running = server.start().await.unwrap();
    let recorder = Recorder::start(client.clone(), "tester", "one");
    let event = Event::normal(&pod("default", "web"), "Synced", "Again");
    recorder.record(event.clone());
    while recorder.counts().delivered == 0 {
        stored(&client).await;
    }
    let events = Api::<Stored>::namespaced(client.clone(), "default");
    events.delete_collection(&DeleteParams::default(), &ListParams::default()).await.unwrap();
    assert_eq!(stored(&client).await, 0);

    assert!((0..39).all(|_| recorder.record(event.clone())));
    assert_eq!(recorder.shutdown(AMPLE).await, Counts { delivered: 25, filtered: 15, ..Counts::default() });
    assert_eq!(stored(&client).await, 25);
}

#[tokio::test]
async fn a_write_is_tried_again_when_connections_break() {
    let (server, relay) = (server().await, TcpListener::bind(ANY_PORT).await.unwrap());
    let (address, client) = (server.address(), client(&server, relay.local_addr().unwrap()).await);
    let _running = server.start().await.unwrap();
    tokio::spawn(async move {
        for _ in 0..3 {
            drop(relay.accept().await);
        }
        while let Ok((mut near, _)) = relay.accept().await {
            let mut far = TcpStream::connect(address).await.unwrap();
            tokio::spawn(async move { tokio::io::copy_bidirectional(&mut near, &mut far).await });
        }
    });
    let recorder = Recorder::start(client.clone(), "tester", "one");
    recorder.record(Event::normal(&pod("default", "web"), "Synced", ""));
    assert_eq!(recorder.shutdown(AMPLE).await, Counts { delivered: 1, ..Counts::default() });
    assert_eq!(stored(&client).await, 1);
}

#[tokio::test]
async fn a_server_that_never_answers_holds_up_neither_recording_nor_shutdown() {
    let never_started = server().await;
    let recorder = Recorder::start(client(&never_started, never_started.address()).await, "tester", "one");
    let mut accepted = 0;
    for index in 0..10_000 {
        accepted += usize::from(recorder.record(Event::normal(&pod("default", &format!("web-{index}")), "Synced", "")));
        tokio::task::yield_now().await;
    }
    assert!((8_192..10_000).contains(&accepted), "{accepted}");
    assert_eq!(recorder.shutdown(Duration::from_millis(10)).await, Counts { dropped: 10_000, ..Counts::default() });
}
