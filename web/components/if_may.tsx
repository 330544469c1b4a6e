import type { ComponentChildren } from "preact";
import { type Scope, scopes, useMay } from "@/api";

// Shows its children if the token has the scope, and `otherwise` once it is known not to.
export function IfMay(props: {
  scope: Scope;
  otherwise?: ComponentChildren;
  children: ComponentChildren;
}): ComponentChildren {
  return useMay(props.scope) ? props.children : scopes.value.length > 0 && props.otherwise;
}
