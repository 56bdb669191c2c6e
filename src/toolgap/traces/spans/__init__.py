"""Spans from any exporter, read by the conventions of OpenTelemetry GenAI and its relatives."""
