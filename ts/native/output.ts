export { isOutputClosed } from '#addon'
