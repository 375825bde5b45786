/** The one for which Debian's python3-confluent-kafka installs. */
export const PYTHON = process.env.PYTHON ?? '/usr/bin/python3'
