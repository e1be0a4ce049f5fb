func.func @main(%v: f32, %i: index) -> (tensor<1024xf32>, f32) {
  %ones = tensor.splat %v : tensor<1024xf32>
  %start = tensor.insert %v into %ones[%i] : tensor<1024xf32>
  %sum = "toy.checksum"(%start) : (tensor<1024xf32>) -> f32
  %marked = tensor.insert %sum into %start[%i] : tensor<1024xf32>
  %scaled = "toy.scale"(%marked, %v) : (tensor<1024xf32>, f32) -> tensor<1024xf32>
  "toy.log"(%scaled) : (tensor<1024xf32>) -> ()
  %result = tensor.insert %v into %scaled[%i] : tensor<1024xf32>
  return %result, %sum : tensor<1024xf32>, f32
}
