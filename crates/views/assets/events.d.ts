// The scripts are inlined one by one, so they import nothing and talk through these events.

interface DocumentEventMap {
  /** The view has been brought up to date. */
  "towtank:drawn": Event;
  /** The user has changed the cluster. */
  "towtank:acted": Event;
  /** Shows text beside a place in the window. Empty text hides it. */
  "towtank:tip": CustomEvent<{ text: string; x?: number; y?: number }>;
}
