export { checkTls, readPkcs12, subjectOf } from '#addon'
export type { TlsOptions } from '#addon'
