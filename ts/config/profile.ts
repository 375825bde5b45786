// The development profile: what `klamm.profile=development` changes besides the group coordinator.

/** For the settings that are not given. */
export const DEVELOPMENT_DEFAULTS = [
  // The delay spares a fleet that starts together some rebalances. It only slows a developer down.
  ['group.initial.rebalance.delay.ms', 0],
  // A member on the consumer protocol learns only from a heartbeat that another has come or gone.
  ['group.consumer.heartbeat.interval.ms', 250],
] as const
