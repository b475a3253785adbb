// What editor.js holds: prism-code-editor 5.4.0 (MIT), for Python. To make it again, beside this file:
//   npm install prism-code-editor@5.4.0 esbuild
//   npx esbuild editor.source.js --bundle --minify --format=esm --loader:.css=text --outfile=editor.js \
//     --banner:js="/*! $(cat node_modules/prism-code-editor/LICENSE) */"
import "prism-code-editor/prism/languages/python";
import "prism-code-editor/languages/python";
export { createEditor } from "prism-code-editor";
export { defaultKeymap, editHistory, editorCommands, setIgnoreTab } from "prism-code-editor/commands";
export { default as layout } from "prism-code-editor/layout.css";
