//! Pod templates, and what is made from them.

use towtank_model::{Object, Resource, Seed, Value, Write, names, value};

use crate::edit::set_or_omit;

/// The owner reference that makes `owner` an object's controller.
pub fn controller_reference(owner: &Object) -> Value {
    let tree = owner.tree();
    value!({
        "apiVersion": &tree["apiVersion"],
        "kind": &tree["kind"],
        "name": owner.name(),
        "uid": &tree["metadata"]["uid"],
        "controller": true,
        "blockOwnerDeletion": true,
    })
}

/// Creates a Pod that `owner` controls. It shares the template's subtrees, and cloning the write copies nothing.
pub fn create_pod(owner: &Object, template: &Value) -> Write {
    // The dash goes if it would make the name too long.
    let is_roomy = names::dns_subdomain(&format!("{}a", owner.name())).is_empty();
    let prefix = format!("{}{}", owner.name(), if is_roomy { "-" } else { "" });
    let mut metadata = value!({
        "generateName": prefix, "namespace": owner.namespace(), "ownerReferences": [controller_reference(owner)],
    });
    for field in ["labels", "annotations", "finalizers"] {
        set_or_omit(&mut metadata, field, &template["metadata"][field]);
    }
    Write::Create { resource: Resource::PODS, tree: value!({"metadata": metadata, "spec": &template["spec"]}) }
}

/// Has the length and the letters of Kubernetes' hash, but not its value, which comes from how Go prints a struct.
/// It is the same in every cluster, whatever the seed.
pub fn template_hash(template: &Value, collisions: i64) -> String {
    const LETTERS: &[u8; 10] = b"456789bcdf";
    let hash = Seed::default().with(&template.to_string()).with_number(collisions.cast_unsigned()).below(1 << 32);
    hash.to_string().bytes().map(|digit| char::from(LETTERS[usize::from(digit - b'0')])).collect()
}
