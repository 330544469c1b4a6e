import "uplot/dist/uPlot.min.css";
import "./styles/theme.css";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/components.css";
import "./styles/charts.css";
import "./styles/views.css";
import "./styles/compute.css";
import "./styles/findings.css";
import "./styles/host.css";

import { render } from "preact";
import { App } from "./app";

render(<App />, document.body);
