//! `towtank envtest`, and its two programs started as envtest starts them.

mod process;

use std::fs;
use std::io::Read;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::process::Process;

/// A folder with the programs, envtest's certificates and etcd's data.
struct Assets(TempDir);

struct Program {
    process: Process,
    port: u16,
}

fn install(folder: &Path, path: &Path) -> Output {
    Command::new(env!("CARGO_BIN_EXE_towtank")).arg("envtest").arg(folder).env("PATH", path).output().unwrap()
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Assets {
    fn new() -> Assets {
        let assets = Assets(TempDir::new().unwrap());
        assert!(install(assets.0.path(), assets.0.path()).status.success());
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
        fs::write(assets.path("ca.crt"), authority.self_signed(&key).unwrap().pem()).unwrap();
        fs::write(assets.path("ca.key"), key.serialize_pem()).unwrap();
        let issuer = Issuer::new(authority, key);
        for (name, group) in [("apiserver", "servers"), ("admin", "system:masters"), ("guest", "guests")] {
            let (mut subject, key) = (
                CertificateParams::new(["127.0.0.1".into()]).unwrap(),
                KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap(),
            );
            subject.distinguished_name.push(DnType::CommonName, name);
            subject.distinguished_name.push(DnType::OrganizationName, group);
            fs::write(assets.path(&format!("{name}.crt")), subject.signed_by(&key, &issuer).unwrap().pem()).unwrap();
            fs::write(assets.path(&format!("{name}.key")), key.serialize_pem()).unwrap();
        }
        assets
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn etcd(&self) -> Program {
        let (port, mut command) = (free_port(), Command::new(self.path("etcd")));
        command.current_dir(&self.0).args(["--data-dir=data", "--unsafe-no-fsync=true"]);
        command
            .args(["listen-client", "advertise-client"].map(|name| format!("--{name}-urls=http://127.0.0.1:{port}")));
        Program::start(&mut command, port).unwrap()
    }

    /// Each of `settings` is a flag or a variable. The error is what the program said as it ended.
    fn api_server(&self, etcd: &Program, settings: &str) -> Result<Program, String> {
        const FLAGS: &str = "--allow-privileged=true --authorization-mode=RBAC --bind-address=127.0.0.1 --cert-dir=. \
            --client-ca-file=ca.crt --disable-admission-plugins=ServiceAccount --service-cluster-ip-range=10.0.0.0/24 \
            --service-account-issuer=https://127.0.0.1/ --service-account-key-file=ca.crt \
            --service-account-signing-key-file=ca.key";
        let (port, mut command) = (free_port(), Command::new(self.path("kube-apiserver")));
        command.current_dir(&self.0).env_clear().args(FLAGS.split(' '));
        command.args([format!("--secure-port={port}"), format!("--etcd-servers=http://127.0.0.1:{}", etcd.port)]);
        for setting in settings.split(' ') {
            match setting.split_once('=').filter(|_| setting.starts_with("TOWTANK_")) {
                Some((name, value)) => command.env(name, value),
                None => command.arg(setting),
            };
        }
        Program::start(&mut command, port)
    }

    async fn get(&self, server: &Program, user: &str, path: &str) -> Result<Value, u16> {
        let cluster = json!({"server": format!("https://127.0.0.1:{}", server.port), "certificate-authority": self.path("ca.crt")});
        let [certificate, key] = ["crt", "key"].map(|ending| self.path(&format!("{user}.{ending}")));
        let kubeconfig: Kubeconfig = serde_json::from_value(json!({
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"client-certificate": certificate, "client-key": key}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        }))
        .unwrap();
        let mut config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await.unwrap();
        config.proxy_url = None;
        let client = Client::try_from(config).unwrap();
        client.request(http::Request::get(path).body(Vec::new()).unwrap()).await.map_err(|error| match error {
            kube::Error::Api(status) => status.code,
            other => panic!("{path}: {other}"),
        })
    }
}

impl Program {
    fn start(command: &mut Command, port: u16) -> Result<Program, String> {
        let mut program = Program { process: Process::start(command.stderr(Stdio::piped())), port };
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            if program.process.try_wait().unwrap().is_some() {
                return Err(program.last_words());
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(program)
    }

    fn last_words(&mut self) -> String {
        let mut text = String::new();
        self.process.stderr.take().unwrap().read_to_string(&mut text).unwrap();
        text
    }

    fn stops_cleanly(mut self) -> bool {
        self.process.signal("TERM");
        self.process.wait().unwrap().success()
    }
}

#[test]
fn installing_links_kubectl_can_be_repeated_and_spares_real_programs() {
    let root = TempDir::new().unwrap();
    let (tools, folder) = (root.path().canonicalize().unwrap(), root.path().join("new folder/assets"));
    assert!(String::from_utf8_lossy(&install(&folder, &tools).stderr).contains("no kubectl on the PATH"));

    fs::write(tools.join("kubectl"), "").unwrap();
    fs::set_permissions(tools.join("kubectl"), fs::Permissions::from_mode(0o755)).unwrap();
    let printed = String::from_utf8(install(&folder, &tools).stdout).unwrap();
    assert_eq!(Path::new(printed.trim_end()), tools.join("new folder/assets"));
    assert_eq!(folder.join("kubectl").read_link().unwrap(), tools.join("kubectl"));
    // envtest passes --insecure-port to a server whose help names it.
    let help = Command::new(folder.join("kube-apiserver")).arg("--help").output().unwrap();
    assert!(help.status.success() && !String::from_utf8_lossy(&help.stdout).contains("--insecure-port"));

    fs::write(tools.join("kube-apiserver"), "real").unwrap();
    assert!(String::from_utf8_lossy(&install(&tools, &tools).stderr).contains("kube-apiserver is another program"));
    assert!(fs::read(tools.join("kube-apiserver")).unwrap() == b"real" && !tools.join("etcd").exists());
}

#[tokio::test]
async fn the_programs_serve_envtests_users_stop_on_sigterm_and_restart_on_a_kept_folder() {
    let assets = Assets::new();
    let etcd = assets.etcd();
    let server = assets.api_server(&etcd, "").unwrap();
    let endpoints = "/api/v1/namespaces/default/endpoints/kubernetes";
    assert_eq!(assets.get(&server, "admin", endpoints).await.unwrap()["subsets"][0]["ports"][0]["port"], server.port);
    assert_eq!(assets.get(&server, "guest", endpoints).await, Err(403));
    let namespace = assets.get(&server, "admin", "/api/v1/namespaces/default").await.unwrap();
    let refusal = assets.api_server(&etcd, "").map_or_else(|words| words, |mut server| server.last_words());
    assert!(refusal.contains("is in use by another towtank"), "{refusal}");
    assert!(server.stops_cleanly() && etcd.stops_cleanly());

    let etcd = assets.etcd();
    let server = assets.api_server(&etcd, "").unwrap();
    assert_eq!(assets.get(&server, "admin", "/api/v1/namespaces/default").await.unwrap(), namespace);
    assert_eq!(assets.get(&server, "admin", endpoints).await.unwrap()["subsets"][0]["ports"][0]["port"], server.port);
}

#[test]
fn a_program_ends_when_the_test_that_started_it_dies() {
    let assets = Assets::new();
    let port = free_port();
    let script = format!("./etcd --data-dir=data --listen-client-urls=http://127.0.0.1:{port} & wait");
    let mut test = Program::start(Command::new("sh").current_dir(&assets.0).args(["-c", &script]), port).unwrap();
    test.process.kill().unwrap();
    // The pipe closes when its last writer has gone.
    assert_eq!(test.last_words(), "");
    assert!(TcpStream::connect(("127.0.0.1", port)).is_err());
}

#[tokio::test]
async fn settings_decide_what_exists() {
    const ACCOUNT: &str = "/api/v1/namespaces/default/serviceaccounts/default";
    const HARMLESS: &str = "-v=4 --v 2 --vmodule=a=1 --logging-format=json --watch_cache=false --profiling \
        --event-ttl=1h --enable-admission-plugins= --runtime-config=api/beta=false,apps/v1,api/v1=true \
        --feature-gates=WatchList=true,kube:SidecarContainers=T,AllAlpha=false,EventedPLEG=true \
        --enable-admission-plugins=MutatingAdmissionWebhook,MutatingAdmissionPolicy,OwnerReferencesPermissionEnforcement";
    // As Cluster API, Kueue and the OpenTelemetry operator pass them.
    const PUBLIC: &str = "--audit-log-path=audit --audit-log-format=json --audit-log-maxage=0 --audit-log-maxbackup=0 \
        --audit-log-maxsize=0 --max-requests-inflight=5000 --max-mutating-requests-inflight=2500 \
        --feature-gates=DynamicResourceAllocation=true --advertise-address=127.0.0.1";
    let cases = [
        (HARMLESS, "/apis/apps/v1/deployments", ACCOUNT),
        (PUBLIC, "/apis/resource.k8s.io/v1/deviceclasses", ACCOUNT),
        ("--runtime-config=batch/v1=false", "/apis/apps/v1", "/apis/batch/v1"),
        ("--runtime-config=batch/v1/cronjobs=false", "/apis/batch/v1/jobs", "/apis/batch/v1/cronjobs"),
        ("--runtime-config=api/all=false,/v1", "/api/v1/pods", "/apis/apps/v1/deployments"),
        (
            "--runtime-config=autoscaling/v2=false",
            "/apis/autoscaling/v1/horizontalpodautoscalers",
            "/apis/autoscaling/v2",
        ),
        (
            "--endpoint-reconciler-type=none",
            "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication",
            "/api/v1/namespaces/default/endpoints/kubernetes",
        ),
        (
            "TOWTANK_CONTROLLERS=serviceaccount-controller",
            ACCOUNT,
            "/api/v1/namespaces/default/configmaps/kube-root-ca.crt",
        ),
        ("TOWTANK_COMPONENTS=scheduler,nodes TOWTANK_NODES=1", "/api/v1/nodes/node-a-1", ACCOUNT),
    ];
    for (settings, present, absent) in cases {
        let assets = Assets::new();
        let etcd = assets.etcd();
        let server = assets.api_server(&etcd, settings).unwrap();
        assert_eq!(assets.get(&server, "admin", present).await.map(drop), Ok(()), "{settings}");
        assert_eq!(assets.get(&server, "admin", absent).await, Err(404), "{settings}");
    }
}

#[test]
fn what_would_change_behaviour_and_is_not_supported_is_refused_by_name() {
    let cases = [
        ("--feature-gates=ImageVolume=true", "ImageVolume=true is not supported"),
        ("--feature-gates=WatchList=true --feature-gates=WatchList=false", "WatchList=false is not supported"),
        ("--feature-gates=AllBeta=false", "AllBeta=false is not supported"),
        ("--feature-gates=WatchLists=true", r#"did you mean "WatchList"?"#),
        ("--feature-gates=WatchList", "expected WatchList=true or WatchList=false"),
        ("--runtime-config=api/all=true", "api/all=true is not supported"),
        ("--runtime-config=resource.k8s.io/v1beta1", "resource.k8s.io/v1beta1=true is not supported"),
        ("--runtime-config=bach/v1=false", r#""bach/v1" is no built-in API"#),
        ("--enable-admission-plugins=AlwaysPullImages", "does not have the AlwaysPullImages admission plugin"),
        ("--enable-admission-plugins=ServiceAccount", "ServiceAccount admission plugin is both enabled and disabled"),
        ("--allow-privileged=false", "'--allow-privileged [<VALUE>]': towtank supports only true"),
        ("--audit-log-format=legacy", "'--audit-log-format [<VALUE>]': towtank supports only json"),
        ("--oidc-issuer-url=https://example.com", "--oidc-issuer-url"),
        ("--cert-dir=missing", "cannot read missing/apiserver.crt"),
        ("TOWTANK_COMPONENTS=schedular", r#"TOWTANK_COMPONENTS: no component is named "schedular""#),
        ("TOWTANK_NODES=-1", "TOWTANK_NODES must be a count"),
    ];
    let assets = Assets::new();
    let etcd = assets.etcd();
    for (settings, expected) in cases {
        let refusal = assets.api_server(&etcd, settings).err().unwrap_or_default();
        assert!(refusal.contains(expected), "{settings}: {refusal}");
    }
}
