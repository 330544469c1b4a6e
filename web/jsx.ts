// The bundler turns JSX into calls of these, which are shorter than those of Preact's JSX runtime.
export { Fragment, h } from "preact";
