import { type Document, isCollection, parseDocument, type ScalarTag } from "yaml";
import { refuse } from "../../roster/finding.ts";
import { positionAt } from "../decode.ts";
import { type Editor, nest } from "./editor.ts";
import { YamlExpression } from "./entry.ts";

const expressionTag: ScalarTag = {
  tag: "tag:yaml.org,2002:js",
  identify: (value) => value instanceof YamlExpression,
  resolve: (source) => new YamlExpression(source),
  stringify: ({ value }) => JSON.stringify((value as YamlExpression)["!!js"]),
};

function open(text: string): Document {
  // Text such as `no` is quoted, since a YAML 1.1 reader would take it for a boolean.
  return parseDocument(text, { customTags: [expressionTag], compat: "yaml-1.1", prettyErrors: false });
}

/** Follows the file's own style where the library would otherwise impose its own. */
function save(document: Document, original: string): string {
  const indent = /^( +)[^\s#]/m.exec(original)?.[1]?.length ?? 2;
  const indentSeq = !/^( *)[^\s#-].*:\n\1- /m.test(original);
  return document.toString({
    lineWidth: 0,
    indent,
    indentSeq,
    flowCollectionPadding: /[[{] \S/.test(original),
  });
}

export const editor: Editor = {
  parse(text, file): unknown {
    const document = open(text);
    const [fault] = document.errors;
    if (fault !== undefined)
      refuse("syntax", `not valid YAML: ${fault.message}`, { file, ...positionAt(text, fault.pos[0]) });
    return document.toJS() ?? undefined;
  },

  set(text, path, value): string {
    const document = open(text);
    // `key:` with nothing after it is null, and is replaced like a missing map.
    const depth = path.findIndex((_, at) => !isCollection(document.getIn(path.slice(0, at), true)));
    const known = depth < 0 ? path : path.slice(0, depth);
    const node = document.createNode(nest(path.slice(known.length), value));
    if (known.length === 0) document.contents = node;
    else document.setIn(known, node);
    return save(document, text);
  },

  remove(text, path): string {
    const document = open(text);
    document.deleteIn(path);
    return save(document, text);
  },
};
