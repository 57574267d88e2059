"""What the protocol's replies hold. These schemas only document."""

from marshmallow import fields

from whyso.api.v1.replies import Shape, about


class ServerMetadata(Shape):
    name = fields.String(required=True)
    version = fields.String(required=True)
    extensions = fields.List(fields.String(), required=True)


class Live(Shape):
    live = fields.Boolean(required=True)


class Ready(Shape):
    name = fields.String(**about("The model's, if one was asked about.", required=False))
    ready = fields.Boolean(required=True)


class TensorMetadata(Shape):
    name = fields.String(required=True)
    datatype = fields.String(**about("Numbers or text.", enum=["FP64", "INT64", "BYTES"]))
    shape = fields.List(fields.Integer(), **about("-1 stands for the number of records."))


class ModelMetadata(Shape):
    name = fields.String(required=True)
    versions = fields.List(fields.String(), required=True)
    platform = fields.String(required=True)
    inputs = fields.List(fields.Nested(TensorMetadata), **about("Also the order of a matrix's columns."))
    outputs = fields.List(fields.Nested(TensorMetadata), required=True)


class OutputTensor(TensorMetadata):
    shape = fields.List(fields.Integer(), required=True)
    data = fields.List(
        fields.Raw(allow_none=True, metadata={"type": ["string", "number"]}),
        **about("Absent if it follows as binary.", required=False),
    )
    parameters = fields.Dict(**about("binary_data_size, if it follows as binary.", required=False))


class InferenceResponse(Shape):
    model_name = fields.String(required=True)
    model_version = fields.String(required=True)
    id = fields.String(**about("The request's own id, or else its X-Request-Id."))
    parameters = fields.Dict(**about("warnings, as JSON text, if there are any.", required=False))
    outputs = fields.List(fields.Nested(OutputTensor), required=True)
