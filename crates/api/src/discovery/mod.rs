//! What is served, in the forms that clients ask for.
