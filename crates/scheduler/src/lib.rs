//! The scheduler of towtank: queue, plugins and recorded attempts.
