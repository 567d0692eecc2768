// Runs a Rust test program for wasm32-unknown-unknown under Node.js: node wasm.mjs PROGRAM.wasm
// That target cannot print. A test that fails ends in a trap, whose stack names it.
import { readFile } from "node:fs/promises";

Error.stackTraceLimit = 30;
const { instance } = await WebAssembly.instantiate(await readFile(process.argv[2]));
const status = instance.exports.main(0, 0);
console.log(status === 0 ? "All tests passed." : `The tests ended with status ${status}.`);
process.exit(status);
