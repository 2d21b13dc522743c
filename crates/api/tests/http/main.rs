//! The API as an HTTP client sees it.

mod access;
mod audit;
mod client;
mod lists;
mod mock_webhook;
mod races;
mod start;
mod templates;
mod tokens;
mod transcripts;
mod watches;
mod webhooks;
